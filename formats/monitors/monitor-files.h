#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "astra/simulation/monitor-plan.h"
#include "formats/monitors/queue-histogram.h"
#include "formats/results/result-folder.h"

namespace railyard {

/// The monitors and packet traces of one run.
class MonitorFiles {
 public:
  /// Opens their files. `plan` must outlive this object.
  MonitorFiles(const MonitorPlan& plan, ResultFolder& folder);

  void Attach(Probe& probe);
  void Finish(const JobRecord& job, Log& log);

 private:
  void OpenSeries(const MonitorPlan::Series& series, ResultFolder& folder);
  CappedFile* Capped(OutputFile& file);

  const MonitorPlan& m_plan;
  std::list<CappedFile> m_files;
  /// Each starts a monitor on its files.
  std::vector<std::function<void(Probe&)>> m_starts;
  std::optional<QueueHistogram> m_histogram;
};

}  // namespace railyard
