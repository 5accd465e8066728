#pragma once

#include <optional>

#include "astra/simulation/simulate.h"
#include "formats/monitors/monitor-files.h"
#include "formats/results/capped-file.h"
#include "formats/results/result-folder.h"

namespace railyard {

/// Writes the files that grow while a run goes on: the logs of flows and of PFC frames, flows.csv
/// and the monitors'. A subclass opens them in OnAccepted.
class RunLogs : public Observer {
 public:
  explicit RunLogs(Log& log) : m_log(log) {}

  void OnProbe(Probe& probe) override;
  bool KeepsLogs() const override { return true; }
  void OnFlowCompleted(const FlowRecord& flow) override;
  void OnPfcReceived(const PfcRecord& frame) override;
  void OnPlainFlowCompleted(const FlowRecord& flow) override;
  void OnEnded(const JobRecord& job) override;

 protected:
  /// Until this is called, nothing is written.
  void OpenLogs(const Outline& outline, ResultFolder& folder);
  Log& GetLog() const { return m_log; }

 private:
  Log& m_log;
  std::optional<CappedFile> m_flowLog;
  std::optional<CappedFile> m_pfcLog;
  OutputFile* m_flowsCsv = nullptr;
  std::optional<MonitorFiles> m_monitors;
};

}  // namespace railyard
