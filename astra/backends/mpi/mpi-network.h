#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <string>
#include <utility>
#include <vector>

#include "astra/backends/mpi/chunk-buffers.h"
#include "astra/backends/mpi/communicator.h"
#include "astra/system/backend.h"
#include "astra/system/process-network.h"

namespace railyard {

/// The network API for real. This process is one rank, a chunk is an MPI message, and time is the
/// wall clock's, from a barrier at the start of Run. Every process must construct one.
class MpiNetwork : public Backend, public ProcessNetwork {
 public:
  explicit MpiNetwork(Communicator& communicator);

  void Observe(Observers observers) override { m_observers = std::move(observers); }
  /// After Run, that of all ranks together.
  NetworkRecord Record() const override { return m_record; }

  const Cluster& GetCluster() const override { return m_cluster; }
  /// When the listener was last called.
  Picoseconds Now() const override { return m_now; }
  void Carry(ChunkData* data) override { m_buffers.Carry(data); }
  std::vector<std::string> Gather(const std::string& own) override {
    return m_communicator.Gather(own);
  }

  /// Posts at once: the delay stands for software costs, which are really paid here.
  void Send(const Transfer& transfer, Picoseconds delay) override;
  void SetTimer(std::uint32_t rank, Picoseconds delay, std::uint64_t token) override;
  RunEnd Run(NetworkListener& listener) override;
  /// MPI loses nothing, and Run waits for all that was posted.
  std::vector<StuckTransfer> Undelivered() const override { return {}; }

 private:
  struct Outgoing {
    Transfer transfer;
    std::shared_ptr<const std::string> payload;
    /// Its notice and its payload.
    int messagesLeft = 2;
  };

  /// The time, and the token.
  using Timer = std::pair<Picoseconds, std::uint64_t>;

  Picoseconds Elapsed() const;
  void Post(const std::shared_ptr<Outgoing>& outgoing);
  void Receive(const Transfer& transfer);
  void ExpireTimers();
  bool BeginEvent();
  void Interrupt();
  void SumRecord();

  Communicator& m_communicator;
  Cluster m_cluster;
  ChunkBuffers m_buffers;
  Observers m_observers;
  NetworkListener* m_listener = nullptr;

  std::chrono::steady_clock::time_point m_began;
  Picoseconds m_now = 0;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> m_timers;
  /// Sent before Run.
  std::vector<std::shared_ptr<Outgoing>> m_early;

  std::uint64_t m_posted = 0;
  std::uint64_t m_sent = 0;
  std::uint64_t m_received = 0;
  bool m_isInterrupted = false;
  NetworkRecord m_record;
};

}  // namespace railyard
