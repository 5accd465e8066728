#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <sstream>
#include <stop_token>
#include <string>
#include <vector>

#include "common/log.h"
#include "tools/run/progress-bar.h"

namespace railyard {

/// One call of the library, on a thread of its own that never touches Python. Python waits on a
/// descriptor, so it holds no GIL meanwhile, sees its signals, and can leave a call behind that is
/// slow to stop. Calls take turns.
class Call {
 public:
  using Work = std::function<void(Call& call)>;

  struct Output {
    /// Progress and notes, for standard error.
    std::string text;
    std::vector<std::string> warnings;
  };

  /// `name` is what the progress shows while nothing else is under way.
  static std::shared_ptr<Call> Start(std::string name, ProgressBar::Style style, Work work);
  /// Whether any call has yet to end.
  static bool AnyIsLive();

  explicit Call(ProgressBar::Style style);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // For the work.

  Log& GetLog() { return m_log; }
  std::stop_token StopToken() const { return m_stop.get_token(); }
  /// Until this is called, there is no progress.
  void SetQuiet(bool isQuiet);
  void Announce(const std::string& sentence);
  /// Comes before the first file is opened. Throws Interrupted after Stop.
  void BeginWriting();

  // For the caller.

  /// Becomes readable when the call is over.
  int Descriptor() const { return m_descriptor; }
  bool IsOver() const { return m_isOver; }
  /// If it is false after Stop, the call will write nothing more.
  bool IsWriting() const { return m_isWriting && !m_isOver; }
  void Stop() { m_stop.request_stop(); }
  /// What has come since the last time.
  Output TakeOutput();
  /// Throws what the work threw. This and the next are for a call that is over.
  void RethrowFailure() const;
  /// The files that it read.
  const std::vector<std::string>& Inputs() const { return m_inputs; }

 private:
  void Run(const std::string& name, const Work& work);
  void Print(std::string_view line);

  int m_descriptor;
  std::stop_source m_stop;
  std::atomic<bool> m_isWriting = false;
  std::atomic<bool> m_isOver = false;
  std::exception_ptr m_failure;
  std::vector<std::string> m_inputs;
  Log m_log;

  /// Guards the rest.
  std::mutex m_mutex;
  bool m_showsProgress = false;
  std::vector<std::string> m_warnings;
  std::ostringstream m_text;
  ProgressBar m_bar;
};

}  // namespace railyard
