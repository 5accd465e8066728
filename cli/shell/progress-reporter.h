#pragma once

#include <condition_variable>
#include <mutex>
#include <ostream>
#include <streambuf>
#include <string>
#include <thread>

#include "common/activity.h"
#include "tools/run/progress-bar.h"

namespace railyard {

/// Shows the activities of a command on standard error, from a thread of its own, so that no phase
/// has to. Whatever else is written to std::cout or std::cerr clears the bar first.
class ProgressReporter final : private std::streambuf {
 public:
  /// There is one at a time.
  explicit ProgressReporter(std::string command);
  ProgressReporter(const ProgressReporter&) = delete;
  ProgressReporter& operator=(const ProgressReporter&) = delete;
  ~ProgressReporter() override;

  // These are for the one that exists, and do nothing if there is none.

  /// As in ProgressBar.
  static void Expect(Activity::Seconds time, std::string advice);
  static void Announce(const std::string& sentence);
  /// For the processes of ranks other than 0.
  static void Silence();

 private:
  void Run();
  /// A stream flushes the one that it is tied to before each output.
  int sync() override;

  static ProgressReporter*& Current();

  Activity m_command;
  std::mutex m_mutex;
  std::condition_variable m_wake;
  bool m_isOver = false;
  std::ostream m_err;
  ProgressBar m_bar;
  std::ostream m_eraser{this};
  std::thread m_thread;
};

}  // namespace railyard
