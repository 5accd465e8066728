#include "cli/traffic-flags.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "astra/workload/flows/flow-file.h"
#include "astra/workload/flows/flow-generators.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Refuses a flag that is given without any of those that give it a meaning.
void CheckCompanions(const CommandLine& line) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> needs = {
      {"--cdf", {"--load"}},
      {"--cdf", {"--duration"}},
      {"--load", {"--cdf"}},
      {"--incast", {"--incast-size"}},
      {"--incast-size", {"--incast"}},
      {"--incast-receiver", {"--incast"}},
      {"--incast-load", {"--incast"}},
      {"--incast-load", {"--duration"}},
      {"--duration", {"--cdf", "--incast-load"}}};
  for (const auto& [flag, anyOf] : needs) {
    const auto isGiven = [&](const std::string& other) { return line.Has(other); };
    if (line.Has(flag) && std::none_of(anyOf.begin(), anyOf.end(), isGiven)) {
      line.Fail(fmt::format("{} needs {}", flag, JoinAsList(anyOf, "or")));
    }
  }
}

/// "0.3" or "30%".
double ReadLoad(const Fields& value) {
  std::string_view text = value.Peek();
  const bool isPercent = text.ends_with('%');
  if (isPercent) text.remove_suffix(1);
  const auto load = static_cast<double>(ParseNumber(text).value_or(0) / (isPercent ? 100 : 1));
  constexpr double kLeastLoad = 1e-9;
  if (load < kLeastLoad || load > 1) {
    value.Fail(
        fmt::format("the load is {}, expected a share above 0 and up to 1, such as 0.3 or 30%",
                    Quoted(value.Peek())));
  }
  return load;
}

TrafficFrame ReadFrame(const CommandLine& line, std::vector<FlowHost> hosts, Picoseconds start,
                       std::uint64_t seed) {
  std::erase_if(hosts, [](const FlowHost& host) { return host.rateBps == 0; });
  if (hosts.size() < 2) {
    throw InputError(
        fmt::format("the topology links {} of its hosts, expected at least two to generate flows",
                    hosts.size()));
  }
  for (const FlowHost& host : hosts) {
    if (host.part == hosts.front().part) continue;
    throw InputError(
        fmt::format("the topology has no path from node {} to node {}, expected one between any "
                    "two hosts to generate flows",
                    hosts.front().node, host.node));
  }
  TrafficFrame frame{.hosts = std::move(hosts), .start = start, .seed = seed};
  if (auto duration = line.Value("--duration")) {
    frame.duration = duration->Duration("the duration", kSecond);
    if (frame.duration == 0) duration->Fail("the duration is 0, expected a time such as 10ms");
  }
  return frame;
}

Incast ReadIncast(const CommandLine& line, const std::vector<FlowHost>& hosts) {
  Fields size = *line.Value("--incast-size");
  Incast incast{.senders = line.Value("--incast")
                               ->Count32("the number of senders", 1,
                                         static_cast<std::uint32_t>(hosts.size() - 1)),
                .bytes = ReadFlowSize(size)};
  if (auto node = line.Value("--incast-receiver")) {
    incast.receiver = ReadFlowHost(*node, "the receiver", &hosts);
  }
  if (const auto load = line.Value("--incast-load")) incast.load = ReadLoad(*load);
  return incast;
}

double BytesAtRate(double rateBps, Picoseconds time) {
  return rateBps / 8 * static_cast<double>(std::max<Picoseconds>(time, 0)) / kSecond;
}

/// What the hosts offer until the frame ends or the run stops.
double BytesAtLoad(const TrafficFrame& frame, double load, Picoseconds stopTime) {
  double rateBps = 0;
  for (const FlowHost& host : frame.hosts) rateBps += static_cast<double>(host.rateBps);
  return BytesAtRate(load * rateBps, std::min(frame.duration, stopTime - frame.start));
}

/// The most that one of the hosts can receive in some time.
double BytesOfOneHost(const std::vector<FlowHost>& hosts, Picoseconds time) {
  std::uint64_t rateBps = 0;
  for (const FlowHost& host : hosts) rateBps = std::max(rateBps, host.rateBps);
  return BytesAtRate(static_cast<double>(rateBps), time);
}

Traffic IncastTraffic(const TrafficFrame& frame, const Incast& incast, Picoseconds stopTime) {
  const auto flowBytes = static_cast<double>(incast.bytes);
  const double offered =
      std::max(flowBytes * incast.senders, BytesAtLoad(frame, incast.load.value_or(0), stopTime));
  Traffic traffic{IncastFlows(frame, incast), {.bytes = offered, .transfers = offered / flowBytes}};
  if (incast.load && !incast.receiver) return traffic;
  traffic.work.bytes = std::min(offered, BytesOfOneHost(frame.hosts, stopTime - frame.start));
  const Picoseconds arrivals = std::min(frame.duration, stopTime - frame.start);
  traffic.backlog = std::max(offered - BytesOfOneHost(frame.hosts, arrivals), 0.0) / flowBytes;
  return traffic;
}

void AddGenerators(const CommandLine& line, const TrafficFrame& frame, Picoseconds stopTime,
                   std::vector<Traffic>& parts) {
  if (line.Has("--cdf")) {
    TextReader reader(line.Text("--cdf"));
    const double load = ReadLoad(*line.Value("--load"));
    const FlowSizes sizes(reader);
    const double bytes = BytesAtLoad(frame, load, stopTime);
    parts.push_back({PoissonFlows(frame, sizes, load),
                     {.bytes = bytes, .transfers = bytes / sizes.MeanBytes(), .isSpread = true}});
  }
  if (line.Has("--incast"))
    parts.push_back(IncastTraffic(frame, ReadIncast(line, frame.hosts), stopTime));
  if (auto size = line.Value("--permutation")) {
    const std::uint64_t bytes = ReadFlowSize(*size);
    const auto hosts = static_cast<double>(frame.hosts.size());
    const double ofEach =
        std::min(static_cast<double>(bytes), BytesOfOneHost(frame.hosts, stopTime - frame.start));
    parts.push_back({PermutationFlows(frame, bytes),
                     {.bytes = ofEach * hosts, .transfers = hosts, .isSpread = true}});
  }
}

Work WorkOfFlows(const std::vector<Flow>& flows, const std::vector<FlowHost>& hosts,
                 Picoseconds stopTime) {
  Work work;
  std::unordered_map<std::uint32_t, double> bytesOfReceiver;
  for (const Flow& flow : flows) {
    if (flow.start > stopTime) continue;
    ++work.transfers;
    bytesOfReceiver[flow.destination] += static_cast<double>(flow.bytes);
  }
  const double mostBytes = BytesOfOneHost(hosts, stopTime - FirstStartOf(flows));
  for (const auto& [receiver, bytes] : bytesOfReceiver) work.bytes += std::min(bytes, mostBytes);
  work.isSpread = 2 * bytesOfReceiver.size() >= hosts.size();
  return work;
}

}  // namespace

void DeclareGeneratorFlags(CommandLine& line) {
  line.Add({{"--cdf"}, "FILE", "Poisson flows between all hosts, with sizes from this CDF"});
  line.Add({{"--load"}, "SHARE", "their payload as a share of each host's rate, such as 0.3"});
  line.Add(
      {{"--duration"}, "TIME", "for how long flows arrive, such as 10ms; a bare number is in s"});
  line.Add({{"--incast"}, "SENDERS", "this many hosts, drawn at random, send to one at once"});
  line.Add({{"--incast-size"}, "BYTES", "what each of them sends, such as 500kB"});
  line.Add({{"--incast-receiver"}, "NODE", "the host they send to (default: drawn at random)"});
  line.Add(
      {{"--incast-load"}, "SHARE", "repeats the incast, up to this share of all hosts' rates"});
  line.Add({{"--permutation"}, "BYTES", "every host sends one flow of this size and receives one"});
  line.Add({{"--start"}, "TIME", "when the flows begin (default: with the file's first, or at 0)"});
}

std::string GeneratorName(const CommandLine& line) {
  CheckCompanions(line);
  if (line.Has("--cdf")) return std::filesystem::path(line.Text("--cdf")).stem().string();
  if (line.Has("--incast")) return "incast";
  return line.Has("--permutation") ? "permutation" : "";
}

/// A flow that has finished keeps 16 bytes, and one that waits nearly a kilobyte.
void RequireRoomFor(const Traffic& traffic, bool isSimulated) {
  constexpr double kMostFlows = 500e6;
  constexpr double kMostWaitingFlows = 10e6;
  if (traffic.work.transfers > kMostFlows) {
    throw InputError({"--duration"},
                     fmt::format("this makes about {:.3g} flows, expected at most 500 million",
                                 traffic.work.transfers));
  }
  if (isSimulated && traffic.backlog > kMostWaitingFlows) {
    throw InputError({"--incast-load"},
                     fmt::format("this is more than the receiver can take, so about {:.3g} flows "
                                 "would wait for it; expected at most 10 million",
                                 traffic.backlog));
  }
}

Picoseconds FirstStartOf(const std::vector<Flow>& flows) {
  const auto first = std::min_element(
      flows.begin(), flows.end(), [](const Flow& a, const Flow& b) { return a.start < b.start; });
  return first == flows.end() ? 0 : first->start;
}

Traffic ReadTraffic(const CommandLine& line, std::vector<Flow> flowsOfFile,
                    const std::vector<FlowHost>& hosts, std::uint64_t seed, Picoseconds stopTime) {
  const Picoseconds startOfFile = FirstStartOf(flowsOfFile);
  const Picoseconds start =
      line.Has("--start") ? line.Value("--start")->Duration("the start", kSecond) : startOfFile;
  for (Flow& flow : flowsOfFile) flow.start += start - startOfFile;
  const Work workOfFile = WorkOfFlows(flowsOfFile, hosts, stopTime);
  std::vector<Traffic> parts = {{StreamOf(std::move(flowsOfFile)), workOfFile}};
  if (!GeneratorName(line).empty())
    AddGenerators(line, ReadFrame(line, hosts, start, seed), stopTime, parts);
  std::vector<FlowStream> streams;
  Traffic all{.work = {.networkShare = 1}};
  for (Traffic& part : parts) {
    streams.push_back(std::move(part.flows));
    all.work.bytes += part.work.bytes;
    all.work.transfers += part.work.transfers;
    all.work.isSpread = all.work.isSpread || part.work.isSpread;
    all.backlog += part.backlog;
  }
  all.flows = MergeStreams(streams);
  all.work.senders = all.work.transfers;
  all.work.isSpread = all.work.isSpread && hosts.size() >= kSendersForThreads;
  return all;
}

}  // namespace railyard
