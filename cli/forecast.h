#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "astra/system/graph-job.h"
#include "astra/system/job-progress.h"
#include "common/activity.h"

namespace railyard {

class Simulation;

/// How long a simulation will take. Making one announces a long run, with the faster ways that
/// apply to it.
class Forecast {
 public:
  struct Circumstances {
    /// How to ask this command for less, such as "a lower --e".
    std::string lessWork;
    /// How often the whole job is simulated.
    std::uint32_t runs = 1;
    /// Flows run beside the job or in its place, which takes packets and rules out reuse.
    bool hasFlows = false;
    /// False for a program whose only such flag is -t.
    bool hasShortcutFlags = true;
  };

  Forecast(Simulation& simulation, const GraphJob& job, Circumstances circumstances);
  /// `flows` are those until the stop time.
  Forecast(Simulation& simulation, const Work& flows, Circumstances circumstances);

  /// Of one run.
  Activity::Seconds Expected() const { return m_expected; }
  /// For a run of the job to report to. Null for flows.
  JobProgress* Progress() { return m_progress ? &*m_progress : nullptr; }
  /// How far the run is, from 0 to 1.
  double Share(std::uint64_t bytesDelivered, Picoseconds now);

 private:
  using Pricing = std::function<double(const CostModel&)>;

  void Announce(Simulation& simulation, const CostModel& model, const Pricing& secondsUnder);

  Circumstances m_circumstances;
  bool m_seesEveryChunk = false;
  Activity::Seconds m_expected{0};
  std::optional<JobProgress> m_progress;
  double m_bytes = 0;
  Picoseconds m_stopTime = kClockRange;
  /// When the first packets were seen, which may be long after 0.
  std::optional<Picoseconds> m_firstSeen;
};

}  // namespace railyard
