#include "cli/shell/progress-reporter.h"

#include <csignal>
#include <iostream>
#include <unistd.h>
#include <utility>

namespace railyard {

ProgressReporter::ProgressReporter(std::string command)
    : m_command(std::move(command)),
      m_err(std::cerr.rdbuf()),
      m_bar(m_err,
            isatty(STDERR_FILENO) != 0 ? ProgressBar::Style::Terminal : ProgressBar::Style::Lines),
      m_thread(&ProgressReporter::Run, this) {
  Current() = this;
  std::cout.tie(&m_eraser);  // std::cerr is tied to std::cout
}

ProgressReporter::~ProgressReporter() {
  {
    const std::lock_guard lock(m_mutex);
    m_isOver = true;
  }
  m_wake.notify_one();
  m_thread.join();
  std::cout.tie(nullptr);
  Current() = nullptr;
}

ProgressReporter*& ProgressReporter::Current() {
  static ProgressReporter* current = nullptr;
  return current;
}

void ProgressReporter::Expect(Activity::Seconds time, std::string advice) {
  if (Current() == nullptr) return;
  const std::lock_guard lock(Current()->m_mutex);
  Current()->m_bar.Expect(time, std::move(advice));
}

void ProgressReporter::Announce(const std::string& sentence) {
  if (Current() == nullptr) return;
  const std::lock_guard lock(Current()->m_mutex);
  Current()->m_bar.Announce(sentence);
}

void ProgressReporter::Silence() {
  if (Current() == nullptr) return;
  const std::lock_guard lock(Current()->m_mutex);
  Current()->m_err.rdbuf(nullptr);
}

void ProgressReporter::Run() {
  // Signals are for the other threads, and a reader that has gone must not end the run from here.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::unique_lock lock(m_mutex);
  while (!m_wake.wait_for(lock, std::chrono::milliseconds(200), [this] { return m_isOver; }))
    m_bar.Update(Activity::UnderWay());
}

int ProgressReporter::sync() {
  const std::lock_guard lock(m_mutex);
  m_bar.Erase();
  return 0;
}

}  // namespace railyard
