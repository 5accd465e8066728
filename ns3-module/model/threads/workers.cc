#include "workers.h"

#include <chrono>
#include <system_error>
#include <utility>

namespace ns3::fabric {
namespace {

/// Waking a sleeper takes longer than most windows, so it spins first, and then yields a while.
template <typename Value>
void AwaitChange(const std::atomic<Value>& value, Value old) {
  constexpr int kSpinsBetweenYields = 4096;
  constexpr std::chrono::microseconds kPatience{500};
  const auto giveUpAt = std::chrono::steady_clock::now() + kPatience;
  do {
    for (int spin = 0; spin < kSpinsBetweenYields; ++spin) {
      if (value.load(std::memory_order_acquire) != old) return;
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < giveUpAt);
  value.wait(old);
}

}  // namespace

Workers::Workers(std::uint32_t jobs, std::function<void(std::uint32_t)> doJob)
    : m_doJob(std::move(doJob)), m_jobs(jobs) {
  try {
    for (std::uint32_t job = 1; job < jobs; ++job)
      m_threads.emplace_back(&Workers::Serve, this, job);
  } catch (const std::system_error&) {
    // The system has no more threads to give, and the caller does the jobs that are left.
  }
}

Workers::~Workers() {
  for (Job& job : m_jobs) {
    job.state = State::Dismissed;
    job.state.notify_all();
  }
}

void Workers::RunRound() {
  for (Job& job : m_jobs) {
    job.state = State::Offered;
    job.state.notify_all();
  }
  for (std::uint32_t job = 0; job < m_jobs.size(); ++job) DoIfOffered(job);
  for (const Job& job : m_jobs) {
    if (job.state != State::Idle) AwaitChange(job.state, State::Taken);
  }
  for (Job& job : m_jobs) {
    if (job.error) std::rethrow_exception(std::exchange(job.error, nullptr));
  }
}

void Workers::Serve(std::uint32_t job) {
  const std::atomic<State>& state = m_jobs[job].state;
  for (State seen = state; seen != State::Dismissed; seen = state) {
    if (seen == State::Offered) {
      DoIfOffered(job);
    } else {
      AwaitChange(state, seen);
    }
  }
}

void Workers::DoIfOffered(std::uint32_t job) {
  std::atomic<State>& state = m_jobs[job].state;
  if (State offered = State::Offered; !state.compare_exchange_strong(offered, State::Taken)) return;
  try {
    m_doJob(job);
  } catch (...) {
    m_jobs[job].error = std::current_exception();
  }
  state = State::Idle;
  state.notify_all();
}

}  // namespace ns3::fabric
