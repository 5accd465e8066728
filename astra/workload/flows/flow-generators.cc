#include "astra/workload/flows/flow-generators.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "astra/workload/graph/draws.h"

namespace railyard {
namespace {

std::vector<std::uint32_t> NodesOfHosts(const TrafficFrame& frame) {
  std::vector<std::uint32_t> nodes;
  nodes.reserve(frame.hosts.size());
  for (const FlowHost& host : frame.hosts) nodes.push_back(host.node);
  return nodes;
}

/// For each host, its rate and those of all before it.
std::vector<std::uint64_t> CumulativeRatesBps(const TrafficFrame& frame) {
  std::vector<std::uint64_t> sums;
  sums.reserve(frame.hosts.size());
  for (const FlowHost& host : frame.hosts) sums.push_back(host.rateBps);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

/// The time in which the hosts together offer `bytes` at `load`.
double IntervalPs(const TrafficFrame& frame, double bytes, double load) {
  return 8 * bytes * kSecond / (load * static_cast<double>(CumulativeRatesBps(frame).back()));
}

/// In whole nanoseconds, which is all that HPCC's simulator can read back from a saved file.
Picoseconds StartAfter(const TrafficFrame& frame, double elapsedPs) {
  return frame.start + static_cast<Picoseconds>(elapsedPs) / kNanosecond * kNanosecond;
}

}  // namespace

FlowStream PoissonFlows(const TrafficFrame& frame, const FlowSizes& sizes, double load) {
  // The hosts' processes add up to one, in which each host has the share of its rate.
  return [frame, sizes, rates = CumulativeRatesBps(frame),
          meanGapPs = IntervalPs(frame, sizes.MeanBytes(), load),
          draws = Draws(frame.seed, Pattern::Poisson),
          elapsedPs = 0.0]() mutable -> std::optional<Flow> {
    elapsedPs += draws.Exponential(meanGapPs);
    if (elapsedPs >= static_cast<double>(frame.duration)) return std::nullopt;
    const auto source = static_cast<std::size_t>(
        std::upper_bound(rates.begin(), rates.end(), draws.Below(rates.back())) - rates.begin());
    const std::size_t destination = (source + 1 + draws.Below(rates.size() - 1)) % rates.size();
    return Flow{frame.hosts[source].node, frame.hosts[destination].node,
                sizes.Quantile(draws.Fraction()), StartAfter(frame, elapsedPs)};
  };
}

FlowStream IncastFlows(const TrafficFrame& frame, const Incast& incast) {
  // The receiver is first among the nodes, and its senders come next.
  std::vector<std::uint32_t> nodes = NodesOfHosts(frame);
  if (incast.receiver) {
    std::iter_swap(nodes.begin(), std::find(nodes.begin(), nodes.end(), *incast.receiver));
  }
  const double bytes = static_cast<double>(incast.bytes) * incast.senders;
  return [frame, incast, nodes = std::move(nodes),
          periodPs = incast.load ? IntervalPs(frame, bytes, *incast.load) : 0,
          draws = Draws(frame.seed, Pattern::Incast),
          given = std::uint64_t{0}]() mutable -> std::optional<Flow> {
    const std::uint64_t round = given / incast.senders;
    const double elapsedPs = static_cast<double>(round) * periodPs;
    if (round > 0 && (!incast.load || elapsedPs >= static_cast<double>(frame.duration))) {
      return std::nullopt;
    }
    const std::size_t sender = 1 + given++ % incast.senders;
    if (sender == 1) draws.Shuffle(nodes, incast.receiver ? 1 : 0, incast.senders + 1);
    return Flow{nodes[sender], nodes[0], incast.bytes, StartAfter(frame, elapsedPs)};
  };
}

FlowStream PermutationFlows(const TrafficFrame& frame, std::uint64_t bytes) {
  const std::vector<std::uint32_t> sources = NodesOfHosts(frame);
  std::vector<std::uint32_t> destinations = sources;
  Draws draws(frame.seed, Pattern::Permutation);
  // About one shuffle in e leaves no host sending to itself.
  while (!std::equal(sources.begin(), sources.end(), destinations.begin(), std::not_equal_to())) {
    draws.Shuffle(destinations, 0, destinations.size());
  }
  std::vector<Flow> flows;
  flows.reserve(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    flows.push_back({sources[i], destinations[i], bytes, frame.start});
  }
  return StreamOf(std::move(flows));
}

}  // namespace railyard
