#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace railyard {

enum class CauseKind : std::uint8_t {
  SlowLink,
  LongLink,
  Loss,
  Collision,
  Oversubscription,
  Incast,
  Pfc,
  OtherTraffic,
  Unexplained,
  SlowGpu,
  LateGpu,
  Bubble,
  // The verdicts on what the causes above leave.
  Bandwidth,
  None,
  Unsimulated,
};

/// As summary.json has it.
constexpr std::string_view NameOf(CauseKind kind) {
  constexpr std::array kNames = {"slow_link",        "long_link", "loss",       "collision",
                                 "oversubscription", "incast",    "pfc",        "other_traffic",
                                 "unexplained",      "slow_gpu",  "late_gpu",   "bubble",
                                 "bandwidth",        "none",      "unsimulated"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// Something that cost a run time.
struct Cause {
  CauseKind kind = CauseKind::None;
  std::string sentence;
  /// On the critical path; for flows, of their completion times together.
  double costUs = 0;
  double share = 0;
  /// The one that the sentence names, as an index of NetworkRecord::links.
  std::optional<std::uint32_t> link;
};

}  // namespace railyard
