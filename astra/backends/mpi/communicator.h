#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace railyard {

/// What railyard needs of MPI. It is implemented in a library of its own, so that only a run that
/// asks for MPI loads it. A failure of MPI ends all processes.
class Communicator {
 public:
  using Done = std::function<void()>;

  /// Waits for the other processes, unless an exception is on its way. The process then ends
  /// without leaving MPI, at which the launcher stops the others.
  virtual ~Communicator() = default;

  virtual std::uint32_t Rank() const = 0;
  virtual std::uint32_t Size() const = 0;
  virtual std::string HostName() const = 0;

  // Every process must call these, in the same order.
  virtual void Barrier() = 0;
  /// Rank 0 gets each rank's `own`, and the others nothing.
  virtual std::vector<std::string> Gather(const std::string& own) = 0;
  /// Gives every process rank 0's value.
  virtual std::uint32_t Broadcast(std::uint32_t value) = 0;

  // The memory given to these must stay as it is until Progress has called `done`. The messages
  // from one rank to another arrive in order, notices and payloads each among themselves.
  virtual void SendNotice(std::uint32_t to, std::span<const char> notice, Done done) = 0;
  virtual void SendPayload(std::uint32_t to, std::span<const char> payload, Done done) = 0;
  virtual void ReceivePayload(std::uint32_t from, std::span<char> payload, Done done) = 0;
  /// Replaces `values` by their sums over all processes.
  virtual void Sum(std::span<std::uint64_t> values, Done done) = 0;

  /// Takes a notice from any rank, if one has come.
  virtual bool TakeNotice(std::span<char> notice) = 0;
  virtual void Progress() = 0;
};

/// Loads the library and joins the processes that mpirun started. Throws InputError, with the
/// reason, if this build or this machine has no MPI. While one is held, a further call gives it
/// too.
std::shared_ptr<Communicator> JoinMpi();

}  // namespace railyard

/// The library's one entry point. The caller owns the result.
extern "C" railyard::Communicator* RailyardJoinMpi();
