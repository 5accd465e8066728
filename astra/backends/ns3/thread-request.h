#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "ns3/fabric.h"

#include "common/units.h"

namespace railyard {

/// Gathers what a fabric must know before it can use threads: how many the user wants, and what the
/// source of its traffic promises.
class ThreadRequest {
 public:
  explicit ThreadRequest(bool alwaysUsesThreads) : m_threading{.always = alwaysUsesThreads} {}

  /// `onFewer` hears why a run will use fewer.
  void Request(std::uint32_t threads, std::function<void(const std::string&)> onFewer);
  void PromiseSendDelay(Picoseconds least) { m_threading.leastSendDelayPs = least; }
  void PromiseToSendFromTimersOnly();
  /// Keeps to one thread, for the reason given.
  void Forgo(const std::string& reason);

  /// Just before a run.
  void Submit(ns3::Fabric& fabric);

 private:
  ns3::FabricThreading m_threading;
  std::function<void(const std::string&)> m_onFewer;
};

}  // namespace railyard
