#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra/records/monitor-scope.h"
#include "astra/simulation/scenario.h"
#include "common/settings.h"

namespace railyard {

inline constexpr const char* kMonitorLimitKey = "MON_LIMIT";

/// The monitors that the flags and keys ask for. A path is empty if the conf names none.
struct MonitorPlan {
  struct Series {
    Picoseconds queueInterval = 0;
    Picoseconds throughputInterval = 0;
    Picoseconds flowInterval = 0;
    std::string qlenPath;
    std::string bwPath;
    std::string ratePath;
    std::string cnpPath;
  };

  /// A monitor that narrows or replaces the common scope.
  struct ScopedFile {
    MonitorScope scope;
    std::string path;
  };

  struct Capture {
    ProbedPort port;
    std::string name;
  };

  MonitorScope scope;
  /// The most lines or records in a file.
  std::uint64_t limit = 0;
  std::optional<Series> series;
  std::optional<ScopedFile> histogram;
  std::optional<ScopedFile> trace;
  std::vector<Capture> captures;
  std::uint32_t snapBytes = 0;
};

void DeclareMonitorKeys(Settings& settings);
bool WantsMonitors(const Scenario& scenario, Settings& settings);
MonitorPlan ReadMonitorPlan(const Scenario& scenario, Settings& settings, const Probe& probe,
                            Log& log);

}  // namespace railyard
