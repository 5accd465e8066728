#include "cli/monitors.h"

#include <fmt/core.h>

#include "astra/backends/ns3/fabric-probe.h"
#include "formats/monitors/frame-trace.h"
#include "formats/monitors/pcap-file.h"
#include "formats/monitors/time-series.h"

namespace railyard {
namespace {

void WarnIfMissed(const JobRecord& job, TimeWindow window, std::string_view keys, Log& log) {
  if (window.begin <= job.time && window.end >= job.idleBefore) return;
  log.Warn(fmt::format("{0}START to {0}END misses the run, which lasted from {1} to {2}", keys,
                       FormatDuration(job.idleBefore), FormatDuration(job.time)));
}

}  // namespace

Monitors::Monitors(const SimulationOptions& options, Settings& settings, Ns3Network& network,
                   Log& log)
    : m_probe(MakeProbe(network)), m_plan(ReadMonitorPlan(options, settings, *m_probe, log)) {}

void Monitors::Start(ResultFolder& folder) {
  const auto open = [&](const std::string& path, const std::string& name) -> CappedFile& {
    return Capped(path.empty() ? folder.Add(name) : folder.AddPreferably(path));
  };
  if (m_plan.series) StartSeries(*m_plan.series, folder);
  if (m_plan.histogram) {
    m_histogram.emplace(*m_probe, m_plan.histogram->scope,
                        open(m_plan.histogram->path, "qlen.txt"));
  }
  if (m_plan.trace)
    TraceFrames(*m_probe, m_plan.trace->scope, open(m_plan.trace->path, "trace.tr"));
  for (const MonitorPlan::Capture& capture : m_plan.captures) {
    CapturePackets(*m_probe, capture.port, m_plan.scope.window, m_plan.snapBytes,
                   Capped(folder.Add(capture.name)));
  }
}

void Monitors::Finish(const JobRecord& job, Log& log) {
  WarnIfMissed(job, m_plan.scope.window, "MON_", log);
  if (m_plan.histogram) WarnIfMissed(job, m_plan.histogram->scope.window, "QLEN_MON_", log);
  if (m_histogram) m_histogram->Finish(job);
  for (const CappedFile& file : m_files) file.WarnIfCut(log, kMonitorLimitKey);
}

void Monitors::StartSeries(const MonitorPlan::Series& series, ResultFolder& folder) {
  const auto ifNamed = [&](const std::string& path) {
    return path.empty() ? nullptr : &Capped(folder.AddPreferably(path));
  };
  MonitorQueues(*m_probe, m_plan.scope, series.queueInterval, Capped(folder.Add("queues.csv")),
                ifNamed(series.qlenPath));
  MonitorThroughput(*m_probe, m_plan.scope, series.throughputInterval,
                    Capped(folder.Add("throughput.csv")), ifNamed(series.bwPath));
  MonitorFlows(*m_probe, m_plan.scope, series.flowInterval, Capped(folder.Add("rates.csv")),
               ifNamed(series.ratePath), ifNamed(series.cnpPath));
}

CappedFile& Monitors::Capped(OutputFile& file) {
  return m_files.emplace_back(file, m_plan.limit);
}

}  // namespace railyard
