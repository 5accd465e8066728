#include "cli/forecast.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra/backends/ns3/packet-costs.h"
#include "astra/system/collective-model.h"
#include "cli/progress-reporter.h"
#include "cli/simulation.h"
#include "common/words.h"

namespace railyard {
namespace {

/// A flag that may save time, and the model of a run with it.
struct Shortcut {
  std::string flag;
  CostModel model;
  std::string_view price;
  /// It is worth a mention if it is this many times as fast.
  double leastGain = 2;
};

std::uint32_t CoresOfThisMachine() {
  return std::max(std::thread::hardware_concurrency(), 1U);
}

CostModel CostModelOf(Simulation& simulation, double bytes, std::uint32_t ranks) {
  const SimulationOptions& options = simulation.Options();
  CostModel model;
  if (options.backend.hasPackets) model = PacketCostsOf(simulation.PacketNetwork(), bytes, ranks);
  if (options.backend.runsUnderMpirun) model.network = CostModel::Network::Real;
  model.speedUps = options.speedUps;
  model.speedUps.threads = std::min(model.speedUps.threads, CoresOfThisMachine());
  return model;
}

Shortcut WithAllCores(const CostModel& model) {
  Shortcut threads{.flag = fmt::format("-t {}", CoresOfThisMachine()),
                   .model = model,
                   .price = "the same results",
                   .leastGain = 1.3};
  threads.model.speedUps.threads = CoresOfThisMachine();
  return threads;
}

}  // namespace

Forecast::Forecast(Simulation& simulation, const GraphJob& job, Circumstances circumstances)
    : m_circumstances(std::move(circumstances)),
      m_seesEveryChunk(job.ChecksResults()),
      m_bytes(static_cast<double>(job.PlannedBytes())) {
  const Cluster& cluster = simulation.Network().GetCluster();
  CostModel model = CostModelOf(simulation, m_bytes, job.Planner().Graph().WorkingRanks());
  model.keepsConnections = simulation.Model() == kNcclModel;
  if (m_circumstances.hasFlows) model.speedUps.threads = 1;
  if (m_circumstances.hasFlows || m_seesEveryChunk)
    model.speedUps.reuse = model.speedUps.mayCoast = false;
  if (m_seesEveryChunk) model.speedUps.fastForward = false;
  m_progress.emplace(job.Planner(), cluster, model);
  const double reach = model.stopTime < kClockRange && model.bytesUntilStop < m_bytes
                           ? model.bytesUntilStop / m_bytes
                           : 1;
  m_expected = Activity::Seconds(reach * m_progress->ExpectedSeconds());
  Announce(simulation, model, [&](const CostModel& other) {
    return reach * JobProgress(job.Planner(), cluster, other).ExpectedSeconds();
  });
}

Forecast::Forecast(Simulation& simulation, const Work& flows, Circumstances circumstances)
    : m_circumstances(std::move(circumstances)), m_bytes(flows.bytes) {
  const CostModel model = CostModelOf(simulation, m_bytes,
                                      flows.isSpread ? simulation.Network().GetCluster().ranks : 1);
  m_expected = Activity::Seconds(model.Seconds(flows));
  Announce(simulation, model, [&](const CostModel& other) { return other.Seconds(flows); });
}

void Forecast::Announce(Simulation& simulation, const CostModel& model,
                        const Pricing& secondsUnder) {
  m_stopTime = model.stopTime;
  const Activity::Seconds whole = m_expected * m_circumstances.runs;
  const bool isLong = whole > ProgressBar::kLongRun;
  // If a run that seemed short proves long, the likely cause is that little of it is replayed.
  CostModel base = model;
  base.speedUps.reuse = base.speedUps.reuse && isLong;

  std::vector<Shortcut> shortcuts;
  const bool hasPackets = model.network == CostModel::Network::Packets;
  if (hasPackets && m_circumstances.hasShortcutFlags) {
    const bool maySkip =
        !m_seesEveryChunk && !WantsMonitors(simulation.Options(), simulation.GetSettings());
    if (maySkip && isLong && !m_circumstances.hasFlows) {
      shortcuts.push_back({"--reuse on", base, "the same results"});
      shortcuts.back().model.speedUps.reuse = true;
    }
    if (maySkip) {
      shortcuts.push_back({"--fast-forward", base, "approximate"});
      shortcuts.back().model.speedUps.fastForward = true;
    }
    if (!m_circumstances.hasFlows)
      shortcuts.push_back({"--backend analytical", CostModel(), "no congestion"});
  }
  if (hasPackets && !(m_circumstances.hasFlows && m_progress))
    shortcuts.push_back(WithAllCores(base));

  std::vector<std::string> ways;
  const double seconds = secondsUnder(base);
  for (const Shortcut& shortcut : shortcuts) {
    const double with = secondsUnder(shortcut.model);
    if (with * shortcut.leastGain >= seconds) continue;
    const std::string time = FormatEstimate(Activity::Seconds(with * m_circumstances.runs));
    ways.push_back(fmt::format("{} ({}{})", shortcut.flag, isLong ? "about " + time + ", " : "",
                               shortcut.price));
  }
  if (m_circumstances.runs > 1) ways.emplace_back("--no-slowdown (half the time)");
  ways.push_back(m_circumstances.lessWork);
  ProgressReporter::Expect(whole, "faster: " + JoinAsList(ways, "or"));
}

double Forecast::Share(std::uint64_t bytesDelivered, Picoseconds now) {
  const double ofWork = m_progress ? m_progress->Share(bytesDelivered)
                                   : static_cast<double>(bytesDelivered) / std::max(m_bytes, 1.0);
  if (!m_firstSeen) m_firstSeen = now;
  if (m_stopTime >= kClockRange || now <= *m_firstSeen) return ofWork;
  return std::max(ofWork, static_cast<double>(now - *m_firstSeen) /
                              static_cast<double>(m_stopTime - *m_firstSeen));
}

}  // namespace railyard
