#pragma once

#include <string_view>

#include "astra/collectives/algorithm-selector.h"

namespace railyard {

/// SimAI's choice of algorithm, in which size plays no part.
class SimaiSelector final : public AlgorithmSelector {
 public:
  struct Options {
    bool nvls = false;
    bool pxn = false;
  };

  SimaiSelector(Options options, std::string_view gpuType);

  Selection Select(const CollectiveRequest& request, const GroupLayout& layout,
                   bool tensorParallel) const override;

 private:
  /// Empty if NVLS can run.
  std::string_view WhyNoNvls(const GroupLayout& layout) const;

  Options m_options;
  bool m_gpuHasNvls;
};

}  // namespace railyard
