#include "astra/workload/traces/communication-libraries.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <utility>

#include "common/words.h"

namespace railyard {
namespace {

struct LibraryMark {
  /// In the lower-case name of a kernel. At least four characters that are no separators.
  std::string_view text;
  /// Empty for a library's kernels that only compute.
  std::string_view library;
  bool isLikeNccl = false;
};

/// The first that matches decides.
constexpr auto kLibraryMarks = std::to_array<LibraryMark>({
    {"get_dispatch_layout", ""},
    {"_epilogue_impl", ""},
    {"deep_ep", "DeepEP"},
    {"deepep", "DeepEP"},
    {"hybrid_ep", "DeepEP"},
    {"internode::", "DeepEP"},
    {"internode_ll::", "DeepEP"},
    {"intranode::", "DeepEP"},
    {"epdispatch", "MoRI"},
    {"epcombine", "MoRI"},
    {"moea2a", "TensorRT-LLM"},
    {"pplx", "pplx-kernels"},
    {" dispatchkernel<", "pplx-kernels"},
    {" combinekernel<", "pplx-kernels"},
    {"::dispatchkernel<", "pplx-kernels"},
    {"::combinekernel<", "pplx-kernels"},
    {"cross_device_reduce", "custom all-reduce"},
    {"quickreduce", "custom all-reduce"},
    {"userbuffers", "userbuffers"},
    {"symmetric_memory", "symmetric memory"},
    {"symm_mem", "symmetric memory"},
    {"multimem", "symmetric memory"},
    {"nvshmem", "NVSHMEM"},
    {"_on_stream_kernel", "NVSHMEM"},
    {"rocshmem", "rocSHMEM"},
    {"memcpy ptop", "peer-to-peer copies"},
    {"mscclpp", "MSCCL++", true},
    {"msccl", "MSCCL", true},
    {"nccl", "NCCL", true},
    {"rccl", "RCCL", true},
});

/// By the letters of a name, the operation that it is named after.
constexpr auto kOperationsInNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"allreduce", "all_reduce"},
    {"allgather", "all_gather_base"},
    {"reducescatter", "reduce_scatter_base"},
    {"alltoall", "all_to_all_single"},
    {"all2all", "all_to_all_single"},
});

constexpr std::string_view kMessageWord = "sendrecv";

bool NameHas(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

const TraceOperation* CollectiveInName(std::string_view name) {
  const std::string letters = WithoutSeparators(name);
  for (const auto& [word, operation] : kOperationsInNames) {
    const std::size_t at = letters.find(word);
    // The end of "small" is not "all".
    if (at != std::string::npos && !std::string_view(letters).substr(0, at).ends_with("sm")) {
      return FindTraceOperation(operation);
    }
  }
  return nullptr;
}

/// "reduce" of "void (anonymous namespace)::reduce<float, 8>(float*)".
std::string FunctionOfKernel(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  constexpr std::size_t kLongest = 60;
  std::size_t end = name.find_first_of("<(");
  while (end != std::string_view::npos && name.substr(end).starts_with(kAnonymous)) {
    end = name.find_first_of("<(", end + 1);
  }
  const std::string_view qualified = name.substr(0, end);
  const std::string_view function = qualified.substr(qualified.find_last_of(": ") + 1, kLongest);
  return Quoted(function.empty() ? name : function);
}

/// vLLM's kernel, which SGLang and AITER share, is cross_device_reduce_1stage<type, GPUs>.
std::uint32_t RanksOfKernel(std::string_view name) {
  const std::size_t comma = name.find(", ", name.find("cross_device_reduce"));
  std::uint32_t ranks = 0;
  if (comma != std::string_view::npos) {
    std::from_chars(name.data() + comma + 2, name.data() + name.size(), ranks);
  }
  return ranks;
}

/// The last four characters of a name so far, without its separators. Five bits of each are kept,
/// which tell letters apart and not their case.
class NameTail {
 public:
  static constexpr std::size_t kValues = 1 << 20;

  std::size_t Append(char c) {
    if (c != '_' && c != '-') m_bits = (m_bits * 32 + static_cast<unsigned char>(c) % 32) % kValues;
    return m_bits;
  }

 private:
  std::size_t m_bits = 0;
};

/// False for most compute, in one pass. A generator may give each of a million nodes its own name.
bool MayCommunicate(std::string_view name) {
  static const auto kEndings = [] {
    std::bitset<NameTail::kValues> endings;
    const auto add = [&](std::string_view text) {
      NameTail tail;
      std::size_t ending = 0;
      for (const char c : text) ending = tail.Append(c);
      endings.set(ending);
    };
    for (const LibraryMark& mark : kLibraryMarks) add(mark.text);
    for (const auto& [word, operation] : kOperationsInNames) add(word);
    add(kMessageWord);
    return endings;
  }();
  NameTail tail;
  return std::ranges::any_of(name, [&](char c) { return kEndings[tail.Append(c)]; });
}

KernelKind ClassifyKernel(std::string_view name) {
  // Inductor names its compute after the operators around it, collectives among them.
  if (name.starts_with("triton_")) return {};
  const std::string lower = ToLower(name);
  for (const auto& [text, library, isLikeNccl] : kLibraryMarks) {
    if (NameHas(lower, text)) return {std::string(library), true, isLikeNccl, RanksOfKernel(name)};
  }
  if (CollectiveInName(name) == nullptr && !NameHas(lower, kMessageWord)) return {};
  return {.source = FunctionOfKernel(name)};
}

}  // namespace

const KernelKind& KernelKinds::KindOf(std::string_view name) {
  static const KernelKind kCompute;
  if (!MayCommunicate(name)) return kCompute;
  constexpr std::size_t kMostRemembered = 1 << 12;
  if (m_known.size() > kMostRemembered) m_known.clear();
  const auto [known, isNew] = m_known.try_emplace(std::string(name));
  if (isNew) known->second = ClassifyKernel(name);
  return known->second;
}

const TraceOperation* CollectiveOfOperator(std::string_view name) {
  if (name.starts_with("aten::") || !NameHas(name, "::")) return nullptr;
  // c10d's calls have records of their own. The sizes of a "vdev" exchange are on the GPU, and an
  // operator that is fused with a product does not send its first tensor whole.
  for (const std::string_view part : {"c10d", "autograd", "vdev", "matmul", "gemm", "moe"}) {
    if (NameHas(name, part)) return nullptr;
  }
  return CollectiveInName(name);
}

std::string_view OtherBackendOfCall(std::string_view name) {
  for (const std::string_view backend : {"gloo:", "mpi:", "ucc:"}) {
    if (name.starts_with(backend)) return backend.substr(0, backend.size() - 1);
  }
  return {};
}

}  // namespace railyard
