#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "common/activity.h"
#include "formats/results/study-manifest.h"
#include "tools/study/case-folder.h"
#include "tools/study/case-process.h"

namespace railyard {

/// A case under way: its commands, one after another, until one fails.
class CaseRun {
 public:
  /// Writes its inputs into `folder`. `messages` is a scratch file.
  CaseRun(const Case& each, const std::filesystem::path& folder, std::filesystem::path messages,
          const Log& log);

  /// Does not wait. Gives false once the case has ended.
  bool Advance(bool interrupt);

  const CaseOutcome& Outcome() const { return m_outcome; }
  /// How many of its commands have been started.
  std::size_t CommandsStarted() const { return m_commandsStarted; }
  Activity::Seconds Elapsed() const { return std::chrono::steady_clock::now() - m_began; }
  /// How long the present command will take, if it has said that this is long.
  std::optional<Activity::Seconds> Estimate() const;

 private:
  void EndCommand(ExitStatus status);

  const Case& m_case;
  CaseFolder m_folder;
  std::filesystem::path m_messages;
  std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
  std::size_t m_commandsStarted = 0;
  std::optional<CaseProcess> m_process;
  CaseOutcome m_outcome;
};

}  // namespace railyard
