#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/activity.h"
#include "common/log.h"

namespace railyard {

/// Standard error, for the log, notes and errors.
class Console {
 public:
  /// A quiet console shows the log and errors, but no notes.
  explicit Console(bool quiet = false);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  Log& GetLog() { return m_log; }
  static void Print(std::string_view line);

  /// The activity of a command that goes through some cases.
  void BeginProgress(std::uint64_t cases);
  void ShowProgress(std::uint64_t casesDone);
  void EndProgress() { m_activity.reset(); }

 private:
  Log m_log;
  std::optional<Activity> m_activity;
  std::uint64_t m_cases = 0;
};

}  // namespace railyard
