#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "common/activity.h"

namespace railyard {

/// Shows what the program is doing and about how long the rest will take, and says once that a run
/// is a long one. It reads no clock.
class ProgressBar {
 public:
  using Seconds = Activity::Seconds;

  enum class Style : std::uint8_t {
    Terminal,  ///< one line, drawn over and over
    Lines,     ///< a line now and then, for a log
  };

  ProgressBar(std::ostream& out, Style style) : m_out(out), m_style(style) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  /// Announces a long run at once. If only its pace shows it to be long, Update does. `advice`
  /// names the faster ways.
  void Expect(Seconds time, std::string advice);
  /// Writes a note that the run is long, unless there has been one.
  void Announce(const std::string& sentence);
  /// The first activity is the whole command. A log gets nothing from a run that is on course to be
  /// short.
  void Update(std::span<const Activity::State> activities);
  /// Frees the line for other text, until an Update after the next.
  void Erase();

 private:
  /// An activity's share at two earlier times, the first a quarter to a half of its life so far.
  struct Pace {
    struct Mark {
      Seconds elapsed{0};
      double share = 0;
    };

    std::uint64_t id = 0;
    Mark older;
    Mark newer;

    /// At its recent pace, or else as was expected.
    std::optional<Seconds> TimeLeft(const Activity::State& activity);
  };

  /// `basis` opens the sentence.
  void AnnounceEstimate(const std::string& basis, Seconds time);
  std::optional<Seconds> TimeLeft(std::span<const Activity::State> activities);

  std::ostream& m_out;
  Style m_style;
  std::string m_advice;
  bool m_hasAnnounced = false;
  /// By the depth of the activity.
  std::vector<Pace> m_paces;
  Seconds m_lastLine{0};
  bool m_visible = false;
  bool m_yields = false;
};

}  // namespace railyard
