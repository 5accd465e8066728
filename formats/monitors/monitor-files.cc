#include "formats/monitors/monitor-files.h"

#include <fmt/core.h>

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

MonitorFiles::MonitorFiles(const MonitorPlan& plan, ResultFolder& folder) : m_plan(plan) {
  const auto open = [&](const std::string& path, const std::string& name) {
    return Capped(path.empty() ? folder.Add(name) : folder.AddPreferably(path));
  };
  if (plan.series) OpenSeries(*plan.series, folder);
  if (plan.histogram) {
    m_starts.emplace_back([this, &scope = plan.histogram->scope,
                           file = open(plan.histogram->path, "qlen.txt")](Probe& probe) {
      m_histogram.emplace(probe, scope, *file);
    });
  }
  if (plan.trace) {
    m_starts.emplace_back([&scope = plan.trace->scope, file = open(plan.trace->path, "trace.tr")](
                              Probe& probe) { TraceFrames(probe, scope, *file); });
  }
  for (const MonitorPlan::Capture& capture : plan.captures) {
    m_starts.emplace_back([&plan, &capture, file = open("", capture.name)](Probe& probe) {
      CapturePackets(probe, capture.port, plan.scope.window, plan.snapBytes, *file);
    });
  }
}

void MonitorFiles::Attach(Probe& probe) {
  for (const auto& start : m_starts) start(probe);
}

void MonitorFiles::Finish(const JobRecord& job, Log& log) {
  WarnIfMissed(job, m_plan.scope.window, "MON_", log);
  if (m_plan.histogram) WarnIfMissed(job, m_plan.histogram->scope.window, "QLEN_MON_", log);
  if (m_histogram) m_histogram->Finish(job);
  for (const CappedFile& file : m_files) file.WarnIfCut(log, kMonitorLimitKey);
}

void MonitorFiles::OpenSeries(const MonitorPlan::Series& series, ResultFolder& folder) {
  const auto ifNamed = [&](const std::string& path) {
    return path.empty() ? nullptr : Capped(folder.AddPreferably(path));
  };
  CappedFile* queues = Capped(folder.Add("queues.csv"));
  CappedFile* throughput = Capped(folder.Add("throughput.csv"));
  CappedFile* rates = Capped(folder.Add("rates.csv"));
  const std::array ofSimai = {ifNamed(series.qlenPath), ifNamed(series.bwPath),
                              ifNamed(series.ratePath), ifNamed(series.cnpPath)};
  m_starts.emplace_back([=, &series, &scope = m_plan.scope](Probe& probe) {
    MonitorQueues(probe, scope, series.queueInterval, *queues, ofSimai[0]);
    MonitorThroughput(probe, scope, series.throughputInterval, *throughput, ofSimai[1]);
    MonitorFlows(probe, scope, series.flowInterval, *rates, ofSimai[2], ofSimai[3]);
  });
}

CappedFile* MonitorFiles::Capped(OutputFile& file) {
  return &m_files.emplace_back(file, m_plan.limit);
}

}  // namespace railyard
