#include "formats/simai/busbw-probes.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "formats/simai/busbw-cost.h"
#include "formats/simai/iteration-estimate.h"

namespace railyard {
namespace {

struct Need {
  GroupShape shape;
  std::uint64_t bytes = 0;
};

GroupShape ShapeOf(const RowCollective& collective, const Parallelism& parallelism) {
  if (collective.group == GroupKind::Tp) return {kTensorParallel, collective.ranks, 1};
  if (collective.group == GroupKind::DpEp) {
    return {"DP_EP", collective.ranks, parallelism.tp * std::min(parallelism.ep, parallelism.dp)};
  }
  return {collective.group == GroupKind::Dp ? "DP" : "EP", collective.ranks, parallelism.tp};
}

std::map<BusbwKey, Need> NeedsOf(const SimaiWorkload& workload, const Parallelism& parallelism,
                                 std::uint32_t ranks) {
  std::map<BusbwKey, Need> needs;
  for (const SimaiRow& row : workload.rows) {
    for (const Phase phase : kPhases) {
      const auto collective = CollectiveOf(workload, row, phase, parallelism);
      const auto key = collective ? BusbwKeyOf(*collective, parallelism) : std::nullopt;
      if (!collective || !key || needs[*key].bytes >= collective->bytes) continue;
      needs[*key] = {ShapeOf(*collective, parallelism), collective->bytes};
    }
  }
  if (workload.ppBytes > 0 && ranks > 1) {
    // An all-gather of two ranks is a transfer each way. The halves of a cluster are different
    // stages.
    needs[{BusbwSection::Pp}] = {{"PP", 2, ranks / 2}, 2 * workload.ppBytes};
  }
  return needs;
}

GroupShape FitShape(GroupShape shape, BusbwKey key, std::uint32_t ranks, Log& log) {
  const std::uint32_t wanted = shape.size;
  shape.size = std::min(wanted, ranks / shape.stride);
  while (shape.size > 1 && ranks % (shape.size * shape.stride) != 0) --shape.size;
  if (shape.size < 2) {
    throw InputError({"-n"}, fmt::format("{} cannot be measured on {} GPUs, expected a multiple of "
                                         "{} for {} groups whose members are {} apart",
                                         NameOf(key), ranks, std::uint64_t{2} * shape.stride,
                                         shape.name, shape.stride));
  }
  if (shape.size < wanted) {
    log.Warn(fmt::format("{} groups have {} GPUs, and are measured with {} on this topology",
                         shape.name, wanted, shape.size));
  }
  return shape;
}

}  // namespace

std::vector<BusbwProbe> PlanBusbwProbes(const SimaiWorkload& workload,
                                        const Parallelism& parallelism, std::uint32_t ranks,
                                        std::uint64_t mostBytes, Log& log) {
  std::vector<BusbwProbe> probes;
  for (const auto& [key, need] : NeedsOf(workload, parallelism, ranks)) {
    const GroupShape shape = FitShape(need.shape, key, ranks, log);
    TaskGraph& graph = probes.emplace_back(BusbwProbe{key}).graph;
    graph.groupSets.push_back(
        GroupSet::Strided(std::string(shape.name), ranks, shape.size, shape.stride));
    graph.operations.push_back({.name = NameOf(key),
                                .kind = key.kind.value_or(CollectiveKind::AllGather),
                                .bytes = std::min(need.bytes, mostBytes)});
    Program& program = graph.programs.emplace_back();
    program.Add({.kind = TaskKind::Collective}, {});
    program.Close();
    graph.programOfRank.assign(ranks, 0);
  }
  return probes;
}

}  // namespace railyard
