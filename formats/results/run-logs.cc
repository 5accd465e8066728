#include "formats/results/run-logs.h"

#include "formats/hpcc/flow-logs.h"
#include "formats/results/flow-tables.h"

namespace railyard {

void RunLogs::OpenLogs(const Outline& outline, ResultFolder& folder) {
  if (!outline.hasPackets) return;
  const auto open = [&](const std::string& path, const std::string& name) -> OutputFile& {
    return path.empty() ? folder.Add(name) : folder.AddPreferably(path);
  };
  if (outline.flowLogPath)
    m_flowLog.emplace(open(*outline.flowLogPath, "fct.txt"), outline.lineLimit);
  m_pfcLog.emplace(open(outline.pfcLogPath, "pfc.txt"), outline.lineLimit);
  if (outline.monitors) m_monitors.emplace(*outline.monitors, folder);
  if (!outline.hasPlainFlows) return;
  m_flowsCsv = &folder.Add("flows.csv");
  m_flowsCsv->Write(FormatFlowsCsvHeader());
}

void RunLogs::OnProbe(Probe& probe) {
  if (m_monitors) m_monitors->Attach(probe);
}

void RunLogs::OnFlowCompleted(const FlowRecord& flow) {
  if (m_flowLog) AppendFctLine(*m_flowLog, flow);
}

void RunLogs::OnPfcReceived(const PfcRecord& frame) {
  if (m_pfcLog) AppendPfcLine(*m_pfcLog, frame);
}

void RunLogs::OnPlainFlowCompleted(const FlowRecord& flow) {
  if (m_flowsCsv != nullptr) m_flowsCsv->Write(FormatFlowsCsvRow(flow));
}

void RunLogs::OnEnded(const JobRecord& job) {
  if (m_flowLog) m_flowLog->WarnIfCut(m_log);
  if (m_pfcLog) m_pfcLog->WarnIfCut(m_log);
  if (m_monitors) m_monitors->Finish(job, m_log);
}

}  // namespace railyard
