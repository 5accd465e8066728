#include "worker-pool.h"

#include <chrono>
#include <span>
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

WorkerPool::WorkerPool(std::uint32_t threads, std::uint32_t mostJobs,
                       std::function<void(std::uint32_t)> doJob)
    : m_threadCount(threads), m_doJob(std::move(doJob)), m_jobs(mostJobs) {
  try {
    for (std::uint32_t thread = 1; thread < threads; ++thread)
      m_threads.emplace_back(std::bind_front(&WorkerPool::Serve, this), thread);
  } catch (const std::system_error&) {
    // The system has no more threads to give, and the others do the jobs that are left.
  }
}

WorkerPool::~WorkerPool() {
  for (std::jthread& thread : m_threads) thread.request_stop();
  Announce(0);
}

void WorkerPool::RunRound(std::uint32_t jobs) {
  const std::span<Job> round = std::span(m_jobs).first(jobs);
  for (Job& job : round) job.state.store(State::Offered, std::memory_order_release);
  Announce(jobs);
  DoShare(0);
  for (const Job& job : round) {
    if (job.state != State::Idle) AwaitChange(job.state, State::Taken);
  }
  for (Job& job : round) {
    if (job.error) std::rethrow_exception(std::exchange(job.error, nullptr));
  }
}

void WorkerPool::Announce(std::uint32_t jobs) {
  m_round.jobs.store(jobs, std::memory_order_relaxed);
  ++m_round.number;
  m_round.number.notify_all();
}

void WorkerPool::Serve(const std::stop_token& stop, std::uint32_t thread) {
  for (std::uint32_t seen = m_round.number; !stop.stop_requested(); seen = m_round.number) {
    DoShare(thread);
    AwaitChange(m_round.number, seen);
  }
}

void WorkerPool::DoShare(std::uint32_t thread) {
  const std::uint32_t jobs = m_round.jobs.load(std::memory_order_relaxed);
  for (std::uint32_t job = thread; job < jobs; job += m_threadCount) DoIfOffered(job);
  // From the back, so that a thread that stays slow loses the same ones each time.
  for (std::uint32_t job = jobs; job > 0; --job) DoIfOffered(job - 1);
}

void WorkerPool::DoIfOffered(std::uint32_t job) {
  std::atomic<State>& state = m_jobs[job].state;
  State offered = State::Offered;
  if (state != offered || !state.compare_exchange_strong(offered, State::Taken)) return;
  try {
    m_doJob(job);
  } catch (...) {
    m_jobs[job].error = std::current_exception();
  }
  state = State::Idle;
  state.notify_all();
}

}  // namespace ns3::fabric
