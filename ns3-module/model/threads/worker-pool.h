#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace ns3::fabric {

/// Threads that do the same numbered jobs again and again, often for only microseconds. They spin
/// between rounds, and sleep if none comes.
///
/// Each keeps to the same jobs, whose data is in its cache. Then it takes over those that a slower
/// thread has not begun.
class WorkerPool {
 public:
  /// The caller is one of the `threads`.
  WorkerPool(std::uint32_t threads, std::uint32_t mostJobs,
             std::function<void(std::uint32_t)> doJob);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Does each of the first `jobs` once, and rethrows what one of them threw.
  void RunRound(std::uint32_t jobs);

 private:
  enum class State : std::uint32_t { Idle, Offered, Taken };
  struct alignas(64) Job {
    std::atomic<State> state = State::Idle;
    std::exception_ptr error;
  };
  struct alignas(64) Round {
    /// It wraps.
    std::atomic<std::uint32_t> number = 0;
    std::atomic<std::uint32_t> jobs = 0;
  };

  void Announce(std::uint32_t jobs);
  void Serve(const std::stop_token& stop, std::uint32_t thread);
  void DoShare(std::uint32_t thread);
  void DoIfOffered(std::uint32_t job);

  Round m_round;
  std::uint32_t m_threadCount;
  std::function<void(std::uint32_t)> m_doJob;
  std::vector<Job> m_jobs;
  std::vector<std::jthread> m_threads;
};

}  // namespace ns3::fabric
