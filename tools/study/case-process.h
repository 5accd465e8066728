#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

#include "common/exit-status.h"

namespace railyard {

/// A shell gives a process that a signal ended this status plus the signal.
inline constexpr int kStatusOfSignals = 128;

/// A run of the program railyard. It does not see the AS_* variables, and outlives neither this
/// object nor the thread that made it. The host's signals and other children are left alone.
class CaseProcess {
 public:
  /// Its output and errors go to kSubcommandOutputName in `folder`, and its CaseMessages to
  /// `messages`.
  CaseProcess(std::vector<std::string> arguments, const std::filesystem::path& folder,
              const std::filesystem::path& messages);
  CaseProcess(const CaseProcess&) = delete;
  CaseProcess& operator=(const CaseProcess&) = delete;
  ~CaseProcess();

  /// Asks it to save its results so far, and to end.
  void Interrupt();
  /// Nothing while it runs.
  std::optional<ExitStatus> Status();

 private:
  /// 0 once it has ended.
  pid_t m_id = 0;
  bool m_wasInterrupted = false;
  std::optional<ExitStatus> m_status;
};

}  // namespace railyard
