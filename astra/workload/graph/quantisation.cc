#include "astra/workload/graph/quantisation.h"

namespace railyard {
namespace {

constexpr std::uint64_t kFloat32Bytes = 4;

std::uint64_t PackedBytes(std::uint64_t elements, std::uint32_t bits) {
  return (elements * bits + 7) / 8;
}

/// FBGEMM's fused row-wise formats: two floats at 8 bits, and two halves below that. At 16 bits the
/// elements are halves themselves.
std::uint64_t ScaleAndBiasBytes(std::uint32_t bits) {
  if (bits == 16) return 0;
  return bits == 8 ? 8 : 4;
}

}  // namespace

bool Quantisation::Covers(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == AllReduce || kind == Reduce || kind == AllToAll;
}

bool Quantisation::Spares(std::string_view collective, std::uint64_t bytes) const {
  return collective == "all_to_allv" && bytes / kFloat32Bytes < thresholdElements;
}

bool Quantisation::Shrink(Operation& operation, std::uint32_t groupSize) const {
  if (!IsOn() || !Covers(operation.kind)) return false;
  if (operation.kind != CollectiveKind::AllToAll) {
    operation.bytes = PackedBytes(operation.bytes / kFloat32Bytes, bits);
    return true;
  }
  const auto inRows = [&](std::uint64_t shareBytes) {
    const std::uint64_t count = shareBytes / kFloat32Bytes;
    const std::uint64_t rows = (count + rowElements - 1) / rowElements;
    return PackedBytes(count, bits) + rows * ScaleAndBiasBytes(bits);
  };
  operation.bytes = groupSize * inRows(operation.bytes / groupSize);
  for (std::uint64_t& share : operation.shares) share = inRows(share);
  return true;
}

}  // namespace railyard
