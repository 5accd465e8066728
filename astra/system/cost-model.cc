#include "astra/system/cost-model.h"

#include <algorithm>
#include <cmath>

namespace railyard {
namespace {

// Measured with bench on 8 to 64 GPUs; docs/performance.md names the machine.
constexpr double kSecondsOfAHop = 60e-9;
constexpr double kSecondsOfAFlow = 1e-6;
constexpr double kSecondsOfASharedFlow = 0.8e-6;
constexpr double kSecondsOfAnEntry = 0.5e-6;
/// What a process sends through shared memory or a 40 Gbit/s link.
constexpr double kRealBytesPerSecond = 5e9;

/// Fast-forward first measures each sender, and then goes on simulating a part of the rest. That
/// part is large where hashes put flows on one link, and they trade bandwidth.
constexpr double kHopsToSettleASender = 30'000;
constexpr double kShareOfHopsNotSkipped = 0.015;
constexpr double kShareOfHashedHopsNotSkipped = 0.3;
/// It skips within a collective that has more than this, in place of replaying it.
constexpr double kHopsOfALongSender = 200'000;
/// A flow that draws a path of its own must be this long to reach a steady rate on it.
constexpr double kBytesOfALongFlow = 16e6;

/// Coasting simulates 0.4% to 2.3% of a job that contends, as docs/performance.md shows. It follows
/// a sender for eight horizons at most, which are these hops at 400 Gbit/s.
constexpr double kShareOfHopsInTrials = 0.01;
constexpr double kMostHopsOfASenderInTrials = 2e6;

/// Two threads gain 1.7 times.
constexpr double kExponentOfThreads = 0.75;

}  // namespace

double CostModel::SecondsOfReplay(const Work& work) {
  return work.senders * kSecondsOfAnEntry;
}

double CostModel::Seconds(const Work& work) const {
  const double entries = SecondsOfReplay(work);
  if (network == Network::Real) return work.bytes / kRealBytesPerSecond;
  if (network == Network::Shares) return entries + work.transfers * kSecondsOfASharedFlow;
  const double hopSeconds = hopFactor * kSecondsOfAHop;
  const double hops = HopsOf(work);
  const double plain = work.transfers * kSecondsOfAFlow + hops * hopSeconds;
  if (!speedUps.fastForward)
    return entries + plain / (work.isSpread ? std::pow(speedUps.threads, kExponentOfThreads) : 1);
  if (!Settles(work)) return entries + plain;
  // A ring with one rank on each server keeps to its rail, where few of its flows have a choice.
  const bool keepsToARail = work.staysInLeaf || (work.waitsForAll && work.networkShare == 1);
  const bool isHashed = work.networkShare > 0 && !keepsToARail && !keepsConnections;
  const double notSkipped = isHashed ? kShareOfHashedHopsNotSkipped : kShareOfHopsNotSkipped;
  // A chunk that is skipped is still taken from its plan.
  const double skipping = work.transfers * kSecondsOfASharedFlow +
                          (work.senders * kHopsToSettleASender + notSkipped * hops) * hopSeconds;
  return entries + std::min(plain, skipping);
}

double CostModel::SecondsOfTrials(const Work& work) const {
  if (!Coasts() || work.networkShare == 0 || work.staysInLeaf) return 0;
  return std::min(kShareOfHopsInTrials * HopsOf(work), work.senders * kMostHopsOfASenderInTrials) *
         hopFactor * kSecondsOfAHop;
}

bool CostModel::Replays(const Work& work) const {
  if (network != Network::Packets || !speedUps.reuse || !work.waitsForAll) return false;
  if (Coasts()) return true;
  if (speedUps.fastForward && HopsOf(work) > work.senders * kHopsOfALongSender) return false;
  return work.networkShare == 0 ||
         (isRepeatable && !work.contends && (keepsConnections || work.staysInLeaf));
}

bool CostModel::ReplaysOnOtherGroups(const Work& work) const {
  return Replays(work) && (work.networkShare == 0 || work.staysInLeaf || Coasts());
}

bool CostModel::Coasts() const {
  return mayCoast && speedUps.mayCoast && speedUps.fastForward && keepsConnections && isRepeatable;
}

double CostModel::HopsOf(const Work& work) const {
  constexpr double kLinksThroughOneSwitch = 2;
  const double links = work.staysInLeaf ? kLinksThroughOneSwitch : linksAcross;
  return work.bytes * ((1 - work.networkShare) * kLinksThroughOneSwitch * nvlinkHopsOfAByte +
                       work.networkShare * links * networkHopsOfAByte);
}

bool CostModel::Settles(const Work& work) const {
  if (work.networkShare == 0) return true;
  return !work.contends &&
         (keepsConnections || work.staysInLeaf || work.bytes >= work.transfers * kBytesOfALongFlow);
}

}  // namespace railyard
