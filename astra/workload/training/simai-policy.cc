#include "astra/workload/training/simai-policy.h"

namespace railyard {

std::span<const SimaiPolicy> SimaiPolicies() {
  using enum Dimensions;
  using enum LoopShape;
  static constexpr auto kPolicies = std::to_array<SimaiPolicy>({
      {"HYBRID_TRANSFORMER_FWD_IN_BCKWD", {{Inner, Inner, Outer}}, Recomputing},
      {"HYBRID_TRANSFORMER", {{Inner, Inner, Outer}}, BlockingInputGradient},
      {"DATA", {{None, None, All}}, WeightGradientFirst},
      {"MODEL", {{All, All, None}}, OverlappedInputGradient},
      {"HYBRID_DATA_MODEL", {{Inner, Inner, Outer}}, OverlappedInputGradient},
      {"HYBRID_MODEL_DATA", {{Outer, Outer, Inner}}, OverlappedInputGradient},
      {"HYBRID_CUSTOMIZED", {{None, None, None}}, OverlappedInputGradient, true},
      {"HYBRID_DLRM", {{None, None, All}}, Dlrm},
      {"HYBRID_DLRM_ENHANCED", {{None, None, All}}, DlrmEnhanced},
      {"DISTRIBUTED_INFERENCE", {{All, All, None}}, ForwardOnly},
      {"MICRO", {{None, None, All}}, CollectivesOnly},
  });
  return kPolicies;
}

SimaiPolicy ReadSimaiPolicy(Fields& fields, std::string_view what) {
  std::vector<std::string> names;
  for (const SimaiPolicy& policy : SimaiPolicies()) names.emplace_back(policy.name);
  return SimaiPolicies()[fields.Choice(what, names)];
}

}  // namespace railyard
