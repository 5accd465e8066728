#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "astra/workload/traces/trace-operations.h"

// What the names of GPU kernels and of PyTorch's operators tell of communication.

namespace railyard {

struct KernelKind {
  /// Its library, or else its own short name. Empty for compute.
  std::string source;
  /// Otherwise it is only named after a collective.
  bool isOfKnownLibrary = false;
  /// NCCL's, or of a library with its interface, which runs a group of calls as one kernel.
  bool isLikeNccl = false;
  /// The size of its group, where its name has that; else 0.
  std::uint32_t ranks = 0;

  bool Communicates() const { return !source.empty(); }
};

/// Remembers its answers, since a trace repeats a few long names.
class KernelKinds {
 public:
  /// Valid until the next call.
  const KernelKind& KindOf(std::string_view name);

 private:
  std::unordered_map<std::string, KernelKind> m_known;
};

/// The even collective of its first tensor that an operator outside c10d runs, such as
/// "symm_mem::two_shot_all_reduce_". Null for any other name.
const TraceOperation* CollectiveOfOperator(std::string_view name);

/// "gloo" for "gloo:all_reduce": a back end of PyTorch whose calls do not come to the GPU's NIC
/// through NCCL. Empty for any other name.
std::string_view OtherBackendOfCall(std::string_view name);

}  // namespace railyard
