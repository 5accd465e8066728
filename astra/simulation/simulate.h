#pragma once

#include <chrono>
#include <stop_token>
#include <string_view>

#include "astra/records/probe.h"
#include "astra/simulation/result.h"
#include "astra/simulation/scenario.h"
#include "common/log.h"

namespace railyard {

/// Hears what is too large to keep in a Result. It may throw, which ends the run.
class Observer {
 public:
  virtual ~Observer() = default;

  /// All input has been accepted, and nothing has been simulated. `outline` lasts for the run.
  virtual void OnAccepted(const Outline& /*outline*/) {}
  /// Just before a run that has monitors.
  virtual void OnProbe(Probe& /*probe*/) {}
  /// Whether it takes the next two. Otherwise the keys of those logs have no effect.
  virtual bool KeepsLogs() const { return false; }
  /// Any flow, a collective's too. This and the next end just past the outline's line limit.
  virtual void OnFlowCompleted(const FlowRecord& /*flow*/) {}
  virtual void OnPfcReceived(const PfcRecord& /*frame*/) {}
  /// A flow from a file or a generator.
  virtual void OnPlainFlowCompleted(const FlowRecord& /*flow*/) {}
  /// The run is over, and the probe is still there.
  virtual void OnEnded(const JobRecord& /*job*/) {}
};

// These throw InputError for a scenario that cannot run. They print nothing, write no file and
// handle no signal. ns-3 has one simulator in a process, so runs follow one another, and one that
// starts while another is live gets std::logic_error. `log` is that of one run, whose result gets
// all its warnings.

/// Reads every input and builds the fabric, but simulates nothing.
Outline Validate(const Scenario& scenario, Log& log);

/// After a request to `stop`, it gives the result so far, or throws Interrupted if there is none.
/// Activity::UnderWay tells another thread how far it is.
Result Simulate(const Scenario& scenario, Log& log, Observer& observer,
                const std::stop_token& stop = {});
Result Simulate(const Scenario& scenario, Log& log, const std::stop_token& stop = {});
/// The warnings are in the result.
Result Simulate(const Scenario& scenario);

std::string_view Version();

/// The wall time since `began`, and the process's peak memory so far.
RunCost CostSince(std::chrono::steady_clock::time_point began);

}  // namespace railyard
