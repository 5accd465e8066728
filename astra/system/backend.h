#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "astra/records/network-record.h"
#include "astra/system/network-api.h"

namespace railyard {

/// A network as a program sees it: the system layer's API, and the means to watch a run.
class Backend : public NetworkApi {
 public:
  /// Any of these may be empty. Only a back end with packets has flows and PFC frames.
  struct Observers {
    std::function<void(const FlowRecord&)> flowCompleted;
    std::function<void(const PfcRecord&)> pfcReceived;
    /// Neither of those is called more often than this.
    std::uint64_t mostRecords = std::numeric_limits<std::uint64_t>::max();
    /// Called every few milliseconds of wall time. Returning false interrupts the run.
    std::function<bool(std::uint64_t bytesDelivered)> heartbeat;
  };

  /// Call it before Run.
  virtual void Observe(Observers observers) = 0;
  /// Lets Run use several threads, with the same results. `onFewer` hears why it will use fewer.
  virtual void UseThreads(std::uint32_t /*threads*/,
                          const std::function<void(const std::string&)>& onFewer) {
    onFewer("this back end runs on one thread");
  }
  virtual NetworkRecord Record() const = 0;
  /// Whether traffic on an idle network fares the same if it starts some whole seconds later, and
  /// idle time is free.
  virtual bool IsTimeInvariant() const { return false; }
  /// Counts the stop time, if there is one, from `origin`. A run may call it as it goes.
  virtual void SetOrigin(Picoseconds /*origin*/) {}
};

}  // namespace railyard
