#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/activity.h"

// What the process of a case tells its runner, as lines of JSON in a file.

namespace railyard {

/// Names that file. In a process that has no such variable, the Tell functions do nothing.
inline constexpr const char* kCaseMessagesVariable = "RAILYARD_CASE_MESSAGES";

/// `isFinal` if the same inputs would fail again.
void TellRunnerOfError(std::string_view error, bool isFinal);
void TellRunnerOfWarnings(const std::vector<std::string>& warnings);
void TellRunnerOfLongRun(Activity::Seconds time);

struct CaseMessages {
  /// The first.
  std::string error;
  bool isFinal = false;
  std::vector<std::string> warnings;
  /// Only a long run gives one.
  std::optional<Activity::Seconds> estimate;
};

/// Those that have been written so far.
CaseMessages ReadCaseMessages(const std::filesystem::path& path);

}  // namespace railyard
