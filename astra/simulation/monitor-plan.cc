#include "astra/simulation/monitor-plan.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "astra/simulation/scenario-settings.h"
#include "astra/workload/flows/node-list.h"
#include "common/words.h"

namespace railyard {
namespace {

/// The two nodes of "A-B", or twice the one of "A".
std::pair<std::uint32_t, std::uint32_t> ReadNodePair(const std::string& text, const Location& where,
                                                     const Probe& probe) {
  Fields ends(Split(text, '-'), where);
  const std::uint32_t first = ends.Count32("the node", 0, probe.Nodes() - 1);
  const std::uint32_t second =
      ends.AtEnd() ? first : ends.Count32("the node", 0, probe.Nodes() - 1);
  ends.ExpectEnd("two nodes");
  return {first, second};
}

/// "all", or the likes of "0,5 32-39".
std::vector<bool> ReadWatchedNodes(Fields& value, const Probe& probe) {
  std::vector<bool> isWatched(probe.Nodes());
  do {
    for (const std::string& range : Split(value.Word("MON_NODES"), ',')) {
      if (EqualsIgnoringCase(range, "all")) {
        isWatched.assign(isWatched.size(), true);
      } else if (!range.empty()) {
        const auto [a, b] = ReadNodePair(range, value.Where(), probe);
        std::fill(isWatched.begin() + std::min(a, b), isWatched.begin() + std::max(a, b) + 1, true);
      }
    }
  } while (!value.AtEnd());
  return isWatched;
}

TimeWindow ReadWindow(Settings& settings, const std::string& prefix, Picoseconds bareUnit) {
  const std::string startKey = prefix + "START";
  const std::string endKey = prefix + "END";
  const TimeWindow window{
      settings.Duration(startKey, bareUnit),
      settings.Read(endKey, [&](Fields& value) { return value.Deadline(endKey, bareUnit); })};
  if (window.end < window.begin) {
    throw InputError(
        settings.WhereSet(settings.GivenByUser(endKey) ? endKey : startKey),
        fmt::format("{} is {}, expected a time from {} on, which is {}", endKey,
                    FormatDuration(window.end), startKey, FormatDuration(window.begin)));
  }
  return window;
}

Picoseconds ReadInterval(Settings& settings, std::string_view key) {
  const Picoseconds interval = settings.Duration(key, kMicrosecond);
  if (interval < kNanosecond) {
    throw InputError(settings.WhereSet(key),
                     fmt::format("{} is too short, expected at least 1 ns", key));
  }
  return interval;
}

/// Whether the conf's qlen and trace files are written without --monitor, as by the HPCC simulator.
bool WritesHpccFiles(const Scenario& scenario) {
  return std::holds_alternative<FlowTraffic>(scenario.traffic);
}

/// The peers give QLEN_MON_FILE two different layouts. Only SimAI's confs have its interval.
bool WantsHistogram(const Scenario& scenario, Settings& settings) {
  const bool isSimaiConf = settings.OriginOf("QLEN_MON_INTERVAL") == Settings::Origin::File &&
                           !settings.GivenByUser("QLEN_MON_START");
  return WritesHpccFiles(scenario) && settings.GivenByUser("QLEN_MON_FILE") && !isSimaiConf;
}

/// The peers trace unless they are told not to, but only if they have a file for it.
bool WantsTrace(const Scenario& scenario, Settings& settings) {
  if (!scenario.monitor && !WritesHpccFiles(scenario)) return false;
  return settings.GivenByUser("ENABLE_TRACE") ? settings.Flag("ENABLE_TRACE")
                                              : settings.GivenByUser("TRACE_OUTPUT_FILE");
}

MonitorPlan::Series ReadSeries(Settings& settings, bool qlenIsTaken) {
  return {.queueInterval = ReadInterval(settings, "QLEN_MON_INTERVAL"),
          .throughputInterval = ReadInterval(settings, "BW_MON_INTERVAL"),
          .flowInterval = ReadInterval(settings, "QP_MON_INTERVAL"),
          .qlenPath = qlenIsTaken ? "" : settings.Text("QLEN_MON_FILE"),
          .bwPath = settings.Text("BW_MON_FILE"),
          .ratePath = settings.Text("RATE_MON_FILE"),
          .cnpPath = settings.Text("CNP_MON_FILE")};
}

std::optional<MonitorPlan::ScopedFile> ReadTrace(Settings& settings, MonitorScope scope,
                                                 const Probe& probe, Log& log) {
  const std::filesystem::path list = settings.InputPath("TRACE_FILE");
  if (!list.empty()) {
    // The stock SimAI conf names a file that few users have, and SimAI then traces no node.
    if (settings.OriginOf("TRACE_FILE") == Settings::Origin::File &&
        !std::filesystem::exists(list)) {
      log.Warn(settings.WhereSet("TRACE_FILE")
                   .Say(fmt::format("there is no {}, so no node is traced", list.string())));
      return std::nullopt;
    }
    const std::set<std::uint64_t> listed = ReadNodeList(list);
    // The peers skip these too, so their lists may have them.
    if (const auto beyond = listed.lower_bound(probe.Nodes()); beyond != listed.end()) {
      log.Warn(Location{list.string()}.Say(
          fmt::format("the topology's nodes end at {}, so those listed from {} on are not traced",
                      probe.Nodes() - 1, *beyond)));
    }
    for (std::uint32_t node = 0; node < probe.Nodes(); ++node) {
      if (!listed.contains(node)) scope.isWatched[node] = false;
    }
  }
  for (const ProbedPort& port : scope.PortsOf(probe)) {
    if (FitsFrameTrace(port)) continue;
    throw InputError(settings.WhereSet("ENABLE_TRACE"),
                     fmt::format("the trace cannot name port {} of node {}, expected MON_NODES to "
                                 "keep to nodes below 65536 with fewer than 256 ports",
                                 port.number, port.node));
  }
  return MonitorPlan::ScopedFile{std::move(scope), settings.Text("TRACE_OUTPUT_FILE")};
}

void AddCaptures(const Fields& link, const Probe& probe,
                 std::vector<MonitorPlan::Capture>& captures) {
  const auto [node, peer] = ReadNodePair(std::string(link.Peek()), link.Where(), probe);
  std::vector<std::string> neighbours;
  std::size_t parallel = 0;
  for (const ProbedPort& port : probe.Ports()) {
    if (port.node != node) continue;
    neighbours.push_back(std::to_string(port.peer));
    if (port.peer != peer) continue;
    const std::string suffix = ++parallel == 1 ? "" : fmt::format("-{}", parallel);
    captures.push_back({port, fmt::format("link-{}-{}{}.pcap", node, peer, suffix)});
  }
  if (parallel > 0) return;
  constexpr std::size_t kMostNeighbours = 8;
  if (neighbours.size() > kMostNeighbours) {
    neighbours.resize(kMostNeighbours);
    neighbours.emplace_back("others");
  }
  link.Fail(fmt::format("{} is no link, expected NODE-NODE; node {} is linked to {}",
                        Quoted(link.Peek()), node,
                        neighbours.empty() ? "none" : JoinAsList(neighbours, "and")));
}

}  // namespace

void DeclareMonitorKeys(Settings& settings) {
  for (const Settings::Key& key : std::vector<Settings::Key>{
           {"MON_NODES", "all", "the nodes that monitors and the trace watch, such as 0,5,32-39"},
           {"MON_START", "0", "when monitors, the trace and pcap files begin, in us"},
           {"MON_END", "never", "when monitors, the trace and pcap files end, in us"},
           {kMonitorLimitKey, "10000000", "the most lines or records in a monitor's file"},
           {"QLEN_MON_INTERVAL", "10", "the time between samples of queues, in us"},
           {"BW_MON_INTERVAL", "10", "the time between samples of throughput, in us"},
           {"QP_MON_INTERVAL", "10", "the time between samples of flows' rates and CNPs, in us"},
           {"QLEN_MON_FILE", "", "SimAI's queue monitor, or the HPCC simulator's histogram"},
           {"BW_MON_FILE", "", "SimAI's throughput monitor"},
           {"RATE_MON_FILE", "", "SimAI's monitor of flows' rates"},
           {"CNP_MON_FILE", "", "SimAI's monitor of flows' CNPs"},
           {"QLEN_MON_START", "2000000000", "when the histogram of queues begins, in ns"},
           {"QLEN_MON_END", "2100000000", "when the histogram of queues ends, in ns"},
           {"ENABLE_TRACE", "0", "writes the binary trace; 1 if TRACE_OUTPUT_FILE is given"},
           {"TRACE_FILE", "", "a count, then the nodes to trace; without it, all"},
           {"TRACE_OUTPUT_FILE", "", "the binary trace; trace.tr among the results"},
           {"PCAP_SNAP_BYTES", "262144", "how much of each packet a pcap file keeps"}}) {
    settings.Declare(key);
  }
}

bool WantsMonitors(const Scenario& scenario, Settings& settings) {
  return scenario.monitor || !scenario.pcapLinks.empty() || WantsHistogram(scenario, settings) ||
         WantsTrace(scenario, settings);
}

MonitorPlan ReadMonitorPlan(const Scenario& scenario, Settings& settings, const Probe& probe,
                            Log& log) {
  MonitorPlan plan{.limit = settings.Count(kMonitorLimitKey, 1)};
  const bool wantsHistogram = WantsHistogram(scenario, settings);
  const bool wantsTrace = WantsTrace(scenario, settings);
  if (scenario.monitor || wantsHistogram || wantsTrace) {
    plan.scope.isWatched =
        settings.Read("MON_NODES", [&](Fields& value) { return ReadWatchedNodes(value, probe); });
  }
  if (scenario.monitor || wantsTrace || !scenario.pcapLinks.empty()) {
    plan.scope.window = ReadWindow(settings, "MON_", kMicrosecond);
  }
  if (scenario.monitor) plan.series = ReadSeries(settings, wantsHistogram);
  if (wantsHistogram) {
    plan.histogram = {{plan.scope.isWatched, ReadWindow(settings, "QLEN_MON_", kNanosecond)},
                      settings.Text("QLEN_MON_FILE")};
  }
  if (wantsTrace) plan.trace = ReadTrace(settings, plan.scope, probe, log);
  for (std::size_t i = 0; i < scenario.pcapLinks.size(); ++i) {
    AddCaptures({{scenario.pcapLinks[i]}, scenario.Where("--pcap", i)}, probe, plan.captures);
  }
  if (!plan.captures.empty()) {
    // From the shortest Ethernet frame to the most that libpcap reads.
    plan.snapBytes = settings.Read("PCAP_SNAP_BYTES", [](Fields& value) {
      return static_cast<std::uint32_t>(value.ByteCount("PCAP_SNAP_BYTES", 60, 262144));
    });
  }
  return plan;
}

}  // namespace railyard
