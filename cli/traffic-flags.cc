#include "cli/traffic-flags.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "astra/workload/flow-file.h"
#include "astra/workload/flow-generators.h"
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

double BytesAtLoad(const TrafficFrame& frame, double load) {
  double rateBps = 0;
  for (const FlowHost& host : frame.hosts) rateBps += static_cast<double>(host.rateBps);
  return load * rateBps / 8 * static_cast<double>(frame.duration) / kSecond;
}

void AddGenerators(const CommandLine& line, const TrafficFrame& frame,
                   std::vector<Traffic>& parts) {
  if (line.Has("--cdf")) {
    TextReader reader(line.Text("--cdf"));
    const double load = ReadLoad(*line.Value("--load"));
    parts.push_back({PoissonFlows(frame, FlowSizes(reader), load), BytesAtLoad(frame, load)});
  }
  if (line.Has("--incast")) {
    const Incast incast = ReadIncast(line, frame.hosts);
    const double bytesOfOne = static_cast<double>(incast.bytes) * incast.senders;
    parts.push_back({IncastFlows(frame, incast),
                     std::max(bytesOfOne, BytesAtLoad(frame, incast.load.value_or(0)))});
  }
  if (auto size = line.Value("--permutation")) {
    const std::uint64_t bytes = ReadFlowSize(*size);
    parts.push_back({PermutationFlows(frame, bytes),
                     static_cast<double>(bytes) * static_cast<double>(frame.hosts.size())});
  }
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

Picoseconds FirstStartOf(const std::vector<Flow>& flows) {
  const auto first = std::min_element(
      flows.begin(), flows.end(), [](const Flow& a, const Flow& b) { return a.start < b.start; });
  return first == flows.end() ? 0 : first->start;
}

Traffic ReadTraffic(const CommandLine& line, std::vector<Flow> flowsOfFile,
                    const std::vector<FlowHost>& hosts, std::uint64_t seed) {
  const Picoseconds startOfFile = FirstStartOf(flowsOfFile);
  const Picoseconds start =
      line.Has("--start") ? line.Value("--start")->Duration("the start", kSecond) : startOfFile;
  double bytesOfFile = 0;
  for (Flow& flow : flowsOfFile) {
    flow.start += start - startOfFile;
    bytesOfFile += static_cast<double>(flow.bytes);
  }
  std::vector<Traffic> parts = {{StreamOf(std::move(flowsOfFile)), bytesOfFile}};
  if (!GeneratorName(line).empty()) AddGenerators(line, ReadFrame(line, hosts, start, seed), parts);
  std::vector<FlowStream> streams;
  double expectedBytes = 0;
  for (Traffic& part : parts) {
    streams.push_back(std::move(part.flows));
    expectedBytes += part.expectedBytes;
  }
  return {MergeStreams(streams), expectedBytes};
}

}  // namespace railyard
