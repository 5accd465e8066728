#pragma once

#include <vector>

#include "astra/collectives/algorithm-selector.h"
#include "astra/collectives/nccl/communicator.h"

namespace railyard {

/// NCCL's choice of algorithm and protocol. It must outlive the plans of its algorithms.
class NcclSelector final : public AlgorithmSelector {
 public:
  explicit NcclSelector(NcclSetup setup);
  NcclSelector(const NcclSelector&) = delete;
  NcclSelector& operator=(const NcclSelector&) = delete;

  Selection Select(const CollectiveRequest& request, const GroupLayout& layout,
                   bool tensorParallel) const override;
  LayoutDetail Detail() const override;
  Picoseconds LeastPreparation() const override;

  const NcclSetup& Setup() const { return m_setup; }

 private:
  const Algorithm& Named(std::size_t algorithm, Protocol protocol) const {
    return m_algorithms[algorithm * kProtocols + static_cast<std::size_t>(protocol)];
  }

  NcclSetup m_setup;
  /// By NcclAlgorithm with sends and receives last, then by protocol.
  std::vector<Algorithm> m_algorithms;
};

}  // namespace railyard
