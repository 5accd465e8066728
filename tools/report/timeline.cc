#include "tools/report/timeline.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace railyard {
namespace {

/// Slices of one track that overlap go into lanes below each other, as the format demands.
class TraceWriter {
 public:
  explicit TraceWriter(OutputFile& file) : m_file(file) { m_file.Write(R"({"traceEvents":[)"); }

  /// The events that follow belong to this group of tracks.
  void BeginProcess(const std::string& name) {
    ++m_process;
    m_lanesOfTrack.clear();
    Write({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", name}}}});
    Write({{"ph", "M"}, {"name", "process_sort_index"}, {"args", {{"sort_index", m_process}}}});
  }

  void Slice(const std::string& track, const std::string& name, Interval time) {
    if (time.end <= time.begin) return;
    std::vector<Lane>& lanes = m_lanesOfTrack[track];
    auto lane =
        std::ranges::find_if(lanes, [&](const Lane& other) { return other.freeAt <= time.begin; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {++m_threads});
      Write(
          {{"ph", "M"}, {"name", "thread_name"}, {"tid", m_threads}, {"args", {{"name", track}}}});
    }
    lane->freeAt = time.end;
    // Perfetto counts nanoseconds, and rounding each end alike keeps neighbours apart.
    const auto wholeNs = [](Picoseconds at) { return at - at % kNanosecond; };
    Write({{"ph", "X"},
           {"name", name},
           {"tid", lane->thread},
           {"ts", ToMicroseconds(wholeNs(time.begin))},
           {"dur", ToMicroseconds(wholeNs(time.end) - wholeNs(time.begin))}});
  }

  void Count(const std::string& track, Picoseconds time, std::uint64_t bytes) {
    Write(
        {{"ph", "C"}, {"name", track}, {"ts", ToMicroseconds(time)}, {"args", {{"bytes", bytes}}}});
  }

  void Finish() { m_file.Write("\n]}\n"); }

 private:
  struct Lane {
    std::uint32_t thread = 0;
    Picoseconds freeAt = 0;
  };

  void Write(nlohmann::json event) {
    event["pid"] = m_process;
    m_file.Write(std::exchange(m_isFirst, false) ? "\n" : ",\n");
    m_file.Write(event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

  OutputFile& m_file;
  std::map<std::string, std::vector<Lane>> m_lanesOfTrack;
  std::uint32_t m_process = 0;
  /// Above every process's id, which would otherwise be taken for its main thread's.
  std::uint32_t m_threads = 1 << 24;
  bool m_isFirst = true;
};

void TracePath(const PathRecord& path, TraceWriter& trace) {
  if (!path.steps.empty()) trace.BeginProcess("Critical path");
  for (const PathStep& step : path.steps) {
    if (step.runs == 1) {
      trace.Slice("path", fmt::format("compute on GPU {}", step.rank),
                  {step.begin - step.compute, step.begin});
    }
    if (step.collective) {
      trace.Slice("path", LabelOf(path.classes[*step.collective]), {step.begin, step.end});
    }
  }
}

void TraceRanks(std::vector<TaskSlice> tasks, TraceWriter& trace) {
  std::ranges::sort(tasks, {}, [](const TaskSlice& task) {
    return std::tie(task.rank, task.time.begin, task.time.end, task.track, task.name);
  });
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const TaskSlice& task = tasks[i];
    if (i == 0 || task.rank != tasks[i - 1].rank)
      trace.BeginProcess(fmt::format("GPU {}", task.rank));
    trace.Slice(task.track, task.name, task.time);
  }
}

void TraceFlows(std::vector<FlowRecord> flows, TraceWriter& trace) {
  trace.BeginProcess("Longest flows");
  std::ranges::stable_sort(flows, {}, &FlowRecord::start);
  for (const FlowRecord& flow : flows) {
    trace.Slice(fmt::format("from node {}", flow.source),
                fmt::format("{} to node {}", FormatBytes(flow.bytes), flow.destination),
                {flow.start, flow.start + flow.duration});
  }
}

void TracePorts(std::span<const PortHistory> ports, const FabricFacts& fabric, TraceWriter& trace) {
  constexpr std::size_t kMostPorts = 64;
  if (!ports.empty()) trace.BeginProcess("Worst ports");
  for (const PortHistory& port : ports.first(std::min(ports.size(), kMostPorts))) {
    const std::string link = fabric.NameOfLink(port.link);
    for (const CongestionSpan& span : port.spans) {
      trace.Count("queue " + link, span.begin, span.peakQueueBytes);
      trace.Count("queue " + link, span.end, 0);
      if (span.paused == 0) continue;
      trace.Slice("PFC " + link, "paused for " + FormatDuration(span.paused),
                  {span.begin, span.end});
    }
  }
}

}  // namespace

void WriteTimeline(const RunReport& report, const FabricFacts& fabric, OutputFile& file) {
  TraceWriter trace(file);
  TracePath(report.job.path, trace);
  TraceRanks(report.job.tasks, trace);
  if (report.job.traffic) TraceFlows(report.job.traffic->longest, trace);
  TracePorts(report.network.congestion, fabric, trace);
  trace.Finish();
}

}  // namespace railyard
