#include "python/extension/call.h"

#include <cerrno>
#include <stdexcept>
#include <sys/eventfd.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <utility>

#include "common/activity.h"
#include "common/error.h"
#include "common/input-files.h"

namespace railyard {
namespace {

/// ns-3 has one simulator in a process.
std::mutex turnOfCalls;
std::atomic<int> liveCalls = 0;
std::atomic<pid_t> processOfCalls = 0;

}  // namespace

std::shared_ptr<Call> Call::Start(std::string name, ProgressBar::Style style, Work work) {
  if (liveCalls > 0 && processOfCalls != getpid()) {
    // The thread that has the turn is not in this process, so the turn would never come.
    throw std::runtime_error(
        "this process was forked during a simulation; fork between simulations, or start "
        "processes by 'spawn'");
  }
  processOfCalls = getpid();
  auto call = std::make_shared<Call>(style);
  ++liveCalls;
  try {
    std::thread([call, name = std::move(name), work = std::move(work)] {
      call->Run(name, work);
      --liveCalls;
      call->m_isOver = true;
      eventfd_write(call->m_descriptor, 1);
    }).detach();
  } catch (const std::exception&) {
    --liveCalls;
    throw;
  }
  return call;
}

bool Call::AnyIsLive() {
  return liveCalls > 0;
}

Call::Call(ProgressBar::Style style)
    : m_descriptor(eventfd(0, EFD_CLOEXEC)),
      m_log([this](std::string_view line) { Print(line); }),
      m_bar(m_text, style) {
  if (m_descriptor < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  m_log.SetEstimateSink([this](Activity::Seconds time, const std::function<std::string()>& advice) {
    std::string ways = advice();
    const std::scoped_lock lock(m_mutex);
    m_bar.Expect(time, std::move(ways));
  });
}

Call::~Call() {
  close(m_descriptor);
}

void Call::SetQuiet(bool isQuiet) {
  m_log.SetQuiet(isQuiet);
  const std::scoped_lock lock(m_mutex);
  m_showsProgress = !isQuiet;
  m_bar.Erase();
}

void Call::Announce(const std::string& sentence) {
  const std::scoped_lock lock(m_mutex);
  if (m_showsProgress) m_bar.Announce(sentence);
}

void Call::BeginWriting() {
  m_isWriting = true;
  if (m_stop.stop_requested()) throw Interrupted();
}

Call::Output Call::TakeOutput() {
  const std::scoped_lock lock(m_mutex);
  if (m_stop.stop_requested()) {
    m_bar.Erase();
  } else if (m_showsProgress) {
    m_bar.Update(Activity::UnderWay());
  }
  Output output{m_text.str(), std::exchange(m_warnings, {})};
  m_text.str("");
  return output;
}

void Call::RethrowFailure() const {
  if (m_failure) std::rethrow_exception(m_failure);
}

void Call::Run(const std::string& name, const Work& work) {
  const std::scoped_lock turn(turnOfCalls);
  try {
    if (m_stop.stop_requested()) throw Interrupted();
    const Activity whole(name);
    const InputFiles inputs;
    work(*this);
    for (const std::filesystem::path& path : inputs.Paths()) m_inputs.push_back(path.string());
  } catch (...) {
    m_failure = std::current_exception();
  }
  SetQuiet(true);
}

void Call::Print(std::string_view line) {
  constexpr std::string_view kWarning = "warning: ";
  const std::scoped_lock lock(m_mutex);
  m_bar.Erase();
  if (line.starts_with(kWarning)) {
    m_warnings.emplace_back(line.substr(kWarning.size()));
  } else {
    m_text << line << '\n';
  }
}

}  // namespace railyard
