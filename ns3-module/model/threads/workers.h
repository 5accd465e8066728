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
class Workers {
 public:
  /// Job 0 is the caller's, and each other has a thread.
  Workers(std::uint32_t jobs, std::function<void(std::uint32_t)> doJob);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Does every job once, and rethrows what one of them threw. The caller takes over any job whose
  /// thread is slow to start.
  void RunRound();

 private:
  enum class State : std::uint32_t { Idle, Offered, Taken, Dismissed };
  struct alignas(64) Job {
    std::atomic<State> state = State::Idle;
    std::exception_ptr error;
  };

  void Serve(std::uint32_t job);
  void DoIfOffered(std::uint32_t job);

  std::function<void(std::uint32_t)> m_doJob;
  std::vector<Job> m_jobs;
  std::vector<std::jthread> m_threads;
};

}  // namespace ns3::fabric
