#pragma once

#include <string_view>

#include "common/log.h"

namespace railyard {

/// Standard error, for the log, notes and errors. In a case of a study or an experiment, the runner
/// is told of warnings and errors too.
class Console {
 public:
  /// A quiet console shows the log and errors, but no notes.
  explicit Console(bool quiet = false);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  Log& GetLog() { return m_log; }
  static void Print(std::string_view line);
  /// Why the command fails. `isFinal` if it would again with the same inputs.
  static void PrintError(std::string_view error, bool isFinal);

 private:
  Log m_log;
};

}  // namespace railyard
