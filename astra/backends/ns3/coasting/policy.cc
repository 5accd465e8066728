#include "astra/backends/ns3/coasting/policy.h"

namespace railyard::coasting {
namespace {

/// Some ten minutes' worth of hops, if none can be skipped.
constexpr std::uint64_t kPacketsOfALargeJob = 2'000'000'000;

}  // namespace

void Policy::DeclareKey(Settings& settings) {
  settings.Declare({"COASTING", "auto",
                    "Under --fast-forward, only samples contention: on, off, or auto for a job of "
                    "2 G packets or more"});
}

Policy::Policy(Settings& settings, const SpeedUps& speedUps, Log& log) : m_log(log) {
  // It stands in for whole collectives, which --reuse off forbids.
  if (speedUps.fastForward && speedUps.reuse)
    m_choice = static_cast<Choice>(settings.Choice("COASTING", {"auto", "on", "off"}));
}

bool Policy::Wants(std::uint64_t packetsOfJob) const {
  return m_choice == On || (m_choice == Auto && packetsOfJob >= kPacketsOfALargeJob);
}

void Policy::Forgo(const std::string& reason) const {
  if (m_choice == On) m_log.Warn("COASTING on has no effect, because " + reason);
  if (m_choice == Auto) m_log.Info("the job does not coast, because " + reason);
}

}  // namespace railyard::coasting
