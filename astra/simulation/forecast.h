#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "astra/system/graph-job.h"
#include "astra/system/job-progress.h"
#include "common/activity.h"

namespace railyard {

class Platform;

/// How long a simulation will take. Making one announces a long run, with the faster ways that
/// apply to it.
class Forecast {
 public:
  struct Circumstances {
    /// How to ask this command for less, such as "a lower --e".
    std::string lessWork;
    /// How often the whole job is simulated.
    std::uint32_t runs = 1;
    /// Those beside the job or in its place, until either ends. They rule out reuse.
    std::optional<Work> flows;
    /// False for a program whose only such flag is -t.
    bool hasShortcutFlags = true;
  };

  Forecast(Platform& platform, const GraphJob& job, Circumstances circumstances);
  /// For flows alone.
  Forecast(Platform& platform, Circumstances circumstances);

  /// Of one run.
  Activity::Seconds Expected() const { return Activity::Seconds(m_jobSeconds + m_flowSeconds); }
  /// For a run of the job to report to. Null for flows.
  JobProgress* Progress() { return m_progress ? &*m_progress : nullptr; }
  /// How far the run is, from 0 to 1.
  double Share(std::uint64_t bytesDelivered, Picoseconds now);

 private:
  /// Of all the runs.
  double SecondsUnder(const CostModel& model, Platform& platform) const;
  void Announce(const CostModel& model, Platform& platform) const;
  /// The faster ways that apply.
  std::string Advise(const CostModel& model, bool isLong, Platform& platform) const;

  Circumstances m_circumstances;
  const GraphJob* m_job = nullptr;
  std::optional<JobProgress> m_progress;
  Picoseconds m_jobCompute = 0;
  /// The share of the job that comes before the stop time.
  double m_reach = 1;
  double m_jobSeconds = 0;
  double m_flowSeconds = 0;
  Picoseconds m_stopTime = kClockRange;
  /// When the first packets were seen, which may be long after 0.
  std::optional<Picoseconds> m_firstSeen;
};

}  // namespace railyard
