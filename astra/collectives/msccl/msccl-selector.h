#pragma once

#include <filesystem>
#include <list>
#include <vector>

#include "astra/collectives/msccl/msccl-program.h"
#include "astra/collectives/nccl/nccl-selector.h"
#include "common/log.h"

namespace railyard {

/// Chooses the first of the user's MSCCL algorithms that fits, and otherwise leaves it to NCCL.
class MscclSelector final : public AlgorithmSelector {
 public:
  /// Reads the XML files. The selector must outlive its plans.
  MscclSelector(NcclSetup setup, const std::vector<std::filesystem::path>& paths);
  MscclSelector(const MscclSelector&) = delete;
  MscclSelector& operator=(const MscclSelector&) = delete;

  Selection Select(const CollectiveRequest& request, const GroupLayout& layout,
                   bool tensorParallel) const override;
  LayoutDetail Detail() const override { return m_nccl.Detail(); }
  Picoseconds LeastPreparation() const override { return m_nccl.LeastPreparation(); }
  void ReviewChoices(bool dataIsChecked, Log& log) const override;

 private:
  struct File {
    MscclProgram program;
    Algorithm algorithm;
    mutable bool chosen = false;
  };

  NcclSelector m_nccl;
  /// A list, because each algorithm points into its own program.
  std::list<File> m_files;
};

}  // namespace railyard
