#pragma once

#include <cstdint>
#include <string>

#include "astra/records/speed-ups.h"
#include "astra/system/episodes.h"
#include "common/log.h"

namespace railyard::coasting {

/// Which jobs coast, as COASTING and the flags say.
class Policy {
 public:
  enum class Choice : std::uint8_t { Auto, On, Off };

  Policy(Choice choice, const SpeedUps& speedUps, Log& log)
      : m_choice(Allows(speedUps) ? choice : Choice::Off), m_log(log) {}

  /// Coasting stands in for whole collectives, which --reuse off forbids.
  static bool Allows(const SpeedUps& speedUps) {
    return speedUps.fastForward && speedUps.reuse && speedUps.mayCoast;
  }
  /// Whether a job of this size coasts unless COASTING says otherwise.
  static bool IsLarge(double packets, std::size_t ranks);
  bool Wants(const EpisodeSource& job, std::uint32_t packetPayloadBytes) const;
  /// Tells the user what the job gives up by coasting.
  void Announce() const;
  /// Says why a job does not coast after all, with a warning if the user has asked for that.
  void Forgo(const std::string& reason) const;

 private:
  Choice m_choice;
  Log& m_log;
};

}  // namespace railyard::coasting
