#include "astra/backends/ns3/reuse/script.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace railyard::reuse {
namespace {

using LaneKey = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;

struct LaneKeyHash {
  std::size_t operator()(const LaneKey& key) const {
    const auto [sender, receiver, connection] = key;
    return ns3::fabric::Combine(std::uint64_t{sender} << 32U | receiver, connection);
  }
};

/// Whether a rank that enters alone just waits, as the two ends of a transfer do under NCCL.
bool IsSilentAlone(const EpisodeSource& source, const Episode& episode, std::uint32_t place) {
  CollectiveOutcome outcome;
  source.Rehearse(episode).run.Enter(place, outcome);
  return outcome.toSend.empty() && outcome.finished.empty();
}

}  // namespace

Script ReadScript(const EpisodeSource& source, const Episode& episode,
                  const ns3::FabricParameters& parameters) {
  Script script{.payloads = std::vector<NodePayload>(episode.endpoints.size())};
  GroupCollective collective = source.Rehearse(episode);
  CollectiveOutcome outcome;
  for (std::uint32_t place = 0; place < episode.ranks; ++place)
    collective.run.Enter(place, outcome);
  const bool hasIdleRank = !outcome.finished.empty();

  std::unordered_map<LaneKey, ns3::fabric::Lane, LaneKeyHash> lanes;
  std::vector<Chunk> round;
  while (!outcome.toSend.empty()) {
    round.clear();
    round.swap(outcome.toSend);
    for (const Chunk& chunk : round) {
      const std::uint32_t connection = collective.Address(chunk).chunk.connection;
      ns3::fabric::Lane& lane = lanes[{chunk.sender, chunk.receiver, connection}];
      const std::uint64_t packets = chunk.bytes / parameters.packetPayloadSize;
      lane.fullPackets += packets;
      if (connection == 0)
        lane.queuePairs += static_cast<std::uint32_t>(
            std::min<std::uint64_t>(parameters.qpsPerConnection, chunk.bytes));
      script.payloads[chunk.sender].sentBytes += chunk.bytes;
      script.payloads[chunk.receiver].receivedBytes += chunk.bytes;
      script.packets += packets + 1;
      script.leastDelay = std::min(script.leastDelay, collective.DelayOf(chunk));
      collective.run.OnSent(chunk, outcome);
      collective.run.OnDelivered(chunk, outcome);
    }
  }
  for (auto& [key, lane] : lanes) {
    std::tie(lane.source, lane.destination, lane.connection) = key;
    script.lanes.push_back(lane);
  }
  std::sort(script.lanes.begin(), script.lanes.end(), [](const auto& a, const auto& b) {
    return std::tie(a.source, a.destination, a.connection) <
           std::tie(b.source, b.destination, b.connection);
  });
  if (hasIdleRank || script.leastDelay == 0 || !collective.run.IsOver()) return script;
  script.startsWithAll =
      episode.ranks == 2 && IsSilentAlone(source, episode, 0) && IsSilentAlone(source, episode, 1);
  script.waitsForAll = episode.waitsForAll || script.startsWithAll;
  return script;
}

}  // namespace railyard::reuse
