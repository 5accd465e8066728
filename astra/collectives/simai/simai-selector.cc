#include "astra/collectives/simai/simai-selector.h"

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint32_t kSmallestNvlsGroup = 8;

}  // namespace

SimaiSelector::SimaiSelector(Options options, std::string_view gpuType)
    : m_options(options),
      m_gpuHasNvls(EqualsIgnoringCase(gpuType, "H100") || EqualsIgnoringCase(gpuType, "H800") ||
                   EqualsIgnoringCase(gpuType, "H20")) {}

Selection SimaiSelector::Select(const CollectiveRequest& request, const GroupLayout& layout,
                                bool tensorParallel) const {
  if (!request.shares.empty()) return {AlgorithmNamed("direct")};
  if (const Algorithm& usual = UsualAlgorithmFor(request.kind); usual.name != "ring")
    return {usual};

  std::string_view caveat;
  if (m_options.nvls && tensorParallel && request.kind == CollectiveKind::AllReduce) {
    caveat = WhyNoNvls(layout);
    if (caveat.empty()) return {AlgorithmNamed("nvls")};
  }
  const bool changesRail = layout.Servers() > 1 && layout.Size() > layout.Servers();
  if (!m_options.pxn || !changesRail) return {AlgorithmNamed("ring"), caveat};
  if (request.kind == CollectiveKind::AllGather) {
    return {AlgorithmNamed("ring"), "AS_PXN_ENABLE does not apply to all-gather, as in SimAI"};
  }
  return {AlgorithmNamed("ring_pxn"), caveat};
}

std::string_view SimaiSelector::WhyNoNvls(const GroupLayout& layout) const {
  if (!m_gpuHasNvls) {
    return "AS_NVLS_ENABLE needs H100, H800 or H20 GPUs, so TP all-reduces use the ring";
  }
  if (layout.Size() < kSmallestNvlsGroup) {
    return "AS_NVLS_ENABLE needs groups of 8 or more, so smaller TP all-reduces use the ring";
  }
  if (layout.Servers() > 1) {
    return "AS_NVLS_ENABLE works within a server, so TP all-reduces across servers use the ring";
  }
  if (layout.NvSwitches() == 0) {
    return "AS_NVLS_ENABLE needs an NVSwitch that the whole group shares, so TP all-reduces "
           "without one use the ring";
  }
  return {};
}

}  // namespace railyard
