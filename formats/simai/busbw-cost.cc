#include "formats/simai/busbw-cost.h"

#include <array>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

/// The entry that a reader of the file would expect to count.
BusbwKey ObviousKeyOf(const RowCollective& collective) {
  constexpr std::array kSectionOfGroup = {BusbwSection::Tp, BusbwSection::Dp, BusbwSection::Ep,
                                          BusbwSection::Ep};
  return {kSectionOfGroup.at(static_cast<std::size_t>(collective.group)), collective.kind};
}

std::string Describe(const RowCollective& collective) {
  const char* group =
      std::array{"TP", "DP", "EP", "DP_EP"}.at(static_cast<std::size_t>(collective.group));
  return fmt::format("{} {}", group, NameOf(collective.kind));
}

}  // namespace

std::optional<BusbwKey> BusbwKeyOf(const RowCollective& collective,
                                   const Parallelism& parallelism) {
  constexpr BusbwKey kTpAllReduce{BusbwSection::Tp, CollectiveKind::AllReduce};
  const BusbwKey obvious = ObviousKeyOf(collective);
  const BusbwKey allGather{obvious.section, CollectiveKind::AllGather};
  const bool isAllReduce = collective.kind == CollectiveKind::AllReduce;
  const bool isAllToAll = collective.kind == CollectiveKind::AllToAll;
  if (collective.group == GroupKind::Tp) return isAllReduce || isAllToAll ? obvious : allGather;
  if (collective.group == GroupKind::Ep) {
    if (parallelism.tp > parallelism.gpusPerServer) return std::nullopt;
    if (isAllToAll) return obvious;
  } else if (parallelism.gpus != parallelism.gpusPerServer) {
    return isAllReduce ? obvious : allGather;
  }
  return isAllReduce ? std::optional(kTpAllReduce) : std::nullopt;
}

BusbwCost::BusbwCost(BusBandwidths bandwidths, const Parallelism& parallelism, Log& log)
    : m_bandwidths(std::move(bandwidths)), m_parallelism(parallelism), m_log(log) {}

double BusbwCost::Nanoseconds(const RowCollective& collective) {
  const std::optional<BusbwKey> key = BusbwKeyOf(collective, m_parallelism);
  if (m_seen.emplace(collective.group, collective.kind).second) WarnOfSubstitute(collective, key);
  if (!key) return 0;
  const std::string user = fmt::format("the {} at {}:{}", Describe(collective),
                                       collective.where.source, collective.where.line);
  return collective.NanosecondsAt(m_bandwidths.Require(*key, user));
}

double BusbwCost::PipelineGibPerSecond() const {
  return m_bandwidths.Require({BusbwSection::Pp}, "a PP overlap below 1");
}

void BusbwCost::WarnOfSubstitute(const RowCollective& collective, std::optional<BusbwKey> used) {
  const auto warn = [&](const std::string& what) {
    m_log.Warn(
        collective.where.Say(fmt::format("every {} {}, as in SimAI", Describe(collective), what)));
  };
  if (!used) {
    if (collective.group != GroupKind::Ep) {
      warn("costs nothing on a single server");
    } else if (m_parallelism.tp > m_parallelism.gpusPerServer) {
      warn("costs nothing when tp exceeds the GPUs of a server");
    } else {
      warn("costs nothing");
    }
    return;
  }
  const BusbwKey obvious = ObviousKeyOf(collective);
  const std::optional<float> ignored = m_bandwidths.Find(obvious);
  if (obvious.section != used->section || (ignored && ignored != m_bandwidths.Find(*used))) {
    warn(fmt::format("is timed by {}, not {}", NameOf(*used), NameOf(obvious)));
  }
}

}  // namespace railyard
