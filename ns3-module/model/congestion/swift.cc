#include <algorithm>
#include <cmath>
#include <optional>

#include "ns3/double.h"
#include "ns3/fabric-congestion-control.h"
#include "ns3/nstime.h"
#include "ns3/uinteger.h"

namespace ns3 {

/// Swift (Kumar et al., SIGCOMM 2020, algorithm 1): a window that holds the RTT at a target. Hosts
/// add no delay here, so there is a fabric window and no endpoint window. The paper gives few of
/// its constants; the other defaults are htsim's.
class FabricSwift : public FabricCongestionControl {
 public:
  static TypeId GetTypeId();

  Needs GetNeeds() const override {
    return {.everyAck = true, .setsWindow = true, .repacesAtOnce = true, .isRepeatable = true};
  }
  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& sender) const override;

 private:
  class Controller;

  double PathTargetPs(const FabricSender& sender) const {
    return m_baseTarget.GetDouble() + m_hopTarget.GetDouble() * (sender.pathLinks - 1);
  }
  double FlowScalingPs(double windowPackets) const;

  Time m_baseTarget;
  Time m_hopTarget;
  Time m_scalingRange;
  double m_scalingFromPackets = 0;
  double m_scalingToPackets = 0;
  double m_additivePackets = 0;
  double m_decreaseFactor = 0;
  double m_largestDecrease = 0;
  double m_leastPackets = 0;
  double m_mostPackets = 0;
  std::uint32_t m_timeoutsToReset = 0;
};

class FabricSwift::Controller : public FabricController {
 public:
  Controller(const FabricSwift& scheme, FabricSender& sender)
      : m_scheme(scheme),
        m_mostPackets(scheme.m_mostPackets > 0 ? scheme.m_mostPackets : UsablePackets(sender)),
        m_packets(static_cast<double>(sender.baseWindowBytes) / sender.payloadBytes),
        m_rttPs(sender.baseRttPs) {
    m_packets = std::max(m_packets, 1.0);
    Apply(sender);
  }

  void OnAck(FabricSender& sender, const FabricAck& ack) override {
    m_timeouts = 0;
    if (ack.lostBytes > 0) Decrease(m_scheme.m_largestDecrease, ack.nowPs);
    if (!ack.isNack) {
      m_rttPs = ack.nowPs - ack.sentAtPs;
      FollowTarget(sender, ack);
    }
    Apply(sender);
  }

  void OnTimeout(FabricSender& sender, std::int64_t nowPs) override {
    // Under selective repeat the packets of one window time out one by one, and count once.
    if (m_timedOutAtPs && nowPs - *m_timedOutAtPs < m_rttPs) return;
    m_timedOutAtPs = nowPs;
    Decrease(m_scheme.m_largestDecrease, nowPs);
    if (++m_timeouts >= m_scheme.m_timeoutsToReset) m_packets = m_scheme.m_leastPackets;
    Apply(sender);
  }

 private:
  /// What the NIC can send within the target. A window beyond that would only grow unused.
  double UsablePackets(const FabricSender& sender) const {
    const double bytes =
        m_scheme.PathTargetPs(sender) * static_cast<double>(sender.lineRateBps) / 8e12;
    return std::max(1.0, bytes / sender.payloadBytes);
  }

  void FollowTarget(const FabricSender& sender, const FabricAck& ack) {
    const double targetPs = m_scheme.PathTargetPs(sender) + m_scheme.FlowScalingPs(m_packets);
    const auto rttPs = static_cast<double>(m_rttPs);
    if (rttPs < targetPs) {
      const double ackedPackets = static_cast<double>(ack.newlyAckedBytes) / sender.payloadBytes;
      m_packets += m_scheme.m_additivePackets * ackedPackets / std::max(m_packets, 1.0);
    } else {
      const double share = m_scheme.m_decreaseFactor * (1 - targetPs / rttPs);
      Decrease(std::min(share, m_scheme.m_largestDecrease), ack.nowPs);
    }
  }

  /// At most once a round trip.
  void Decrease(double share, std::int64_t nowPs) {
    if (m_decreasedAtPs && nowPs - *m_decreasedAtPs < m_rttPs) return;
    m_packets *= 1 - share;
    m_decreasedAtPs = nowPs;
  }

  /// A window below one packet is one packet in every so many round trips.
  void Apply(FabricSender& sender) {
    m_packets = std::max(std::min(m_packets, m_mostPackets), m_scheme.m_leastPackets);
    sender.windowBytes = static_cast<std::uint64_t>(std::max(m_packets, 1.0)) * sender.payloadBytes;
    sender.rateBps = sender.lineRateBps;
    if (m_packets >= 1) return;
    const double gapPs = static_cast<double>(std::max<std::int64_t>(m_rttPs, 1)) / m_packets;
    sender.rateBps =
        static_cast<std::uint64_t>(8e12 * (sender.payloadBytes + sender.headerBytes) / gapPs);
  }

  const FabricSwift& m_scheme;
  double m_mostPackets;
  double m_packets;
  std::int64_t m_rttPs;
  std::optional<std::int64_t> m_decreasedAtPs;
  std::optional<std::int64_t> m_timedOutAtPs;
  std::uint32_t m_timeouts = 0;
};

NS_OBJECT_ENSURE_REGISTERED(FabricSwift);

TypeId FabricSwift::GetTypeId() {
  constexpr double kFewestPackets = 1e-6;
  constexpr double kMostPackets = 1e9;
  const auto packets = [](double least) { return MakeDoubleChecker<double>(least, kMostPackets); };
  static const TypeId kTypeId =
      TypeId("ns3::FabricSwift")
          .SetParent<FabricCongestionControl>()
          .SetGroupName("GpuFabric")
          .AddConstructor<FabricSwift>()
          .AddAttribute("SwiftBaseTarget", "Target RTT before hop and flow scaling",
                        TimeValue(MicroSeconds(20)), MakeTimeAccessor(&FabricSwift::m_baseTarget),
                        MakeTimeChecker(NanoSeconds(1)))
          .AddAttribute("SwiftHopScale", "Added to the target for each switch on the path",
                        TimeValue(MicroSeconds(3)), MakeTimeAccessor(&FabricSwift::m_hopTarget),
                        MakeTimeChecker(Time(0)))
          .AddAttribute("SwiftFsRange", "Most that a small window adds to the target",
                        TimeValue(MicroSeconds(100)),
                        MakeTimeAccessor(&FabricSwift::m_scalingRange), MakeTimeChecker(Time(0)))
          .AddAttribute("SwiftFsMinCwnd", "Window, in packets, that adds the most to the target",
                        DoubleValue(0.1), MakeDoubleAccessor(&FabricSwift::m_scalingFromPackets),
                        packets(kFewestPackets))
          .AddAttribute("SwiftFsMaxCwnd", "Window, in packets, that adds nothing to the target",
                        DoubleValue(100), MakeDoubleAccessor(&FabricSwift::m_scalingToPackets),
                        packets(kFewestPackets))
          .AddAttribute("SwiftAi", "Packets added to the window in a round trip below the target",
                        DoubleValue(1), MakeDoubleAccessor(&FabricSwift::m_additivePackets),
                        packets(0))
          .AddAttribute("SwiftBeta", "Strength of a decrease", DoubleValue(0.8),
                        MakeDoubleAccessor(&FabricSwift::m_decreaseFactor),
                        MakeDoubleChecker<double>(0, 1))
          .AddAttribute("SwiftMaxMdf", "Largest share of the window that one decrease takes",
                        DoubleValue(0.5), MakeDoubleAccessor(&FabricSwift::m_largestDecrease),
                        MakeDoubleChecker<double>(0, 1))
          .AddAttribute("SwiftMinCwnd", "Smallest window, in packets", DoubleValue(0.001),
                        MakeDoubleAccessor(&FabricSwift::m_leastPackets), packets(kFewestPackets))
          .AddAttribute("SwiftMaxCwnd", "Largest window, in packets; 0 for line rate times target",
                        DoubleValue(0), MakeDoubleAccessor(&FabricSwift::m_mostPackets), packets(0))
          .AddAttribute("SwiftRetxResetThreshold", "Timeouts in a row that leave the least window",
                        UintegerValue(5), MakeUintegerAccessor(&FabricSwift::m_timeoutsToReset),
                        MakeUintegerChecker<std::uint32_t>(1));
  return kTypeId;
}

/// The queue of N flows that are out of step grows as the root of N, and a window falls as 1/N.
double FabricSwift::FlowScalingPs(double windowPackets) const {
  if (windowPackets >= m_scalingToPackets) return 0;
  if (windowPackets <= m_scalingFromPackets) return m_scalingRange.GetDouble();
  const auto excess = [&](double packets) {
    return 1 / std::sqrt(packets) - 1 / std::sqrt(m_scalingToPackets);
  };
  return m_scalingRange.GetDouble() * excess(windowPackets) / excess(m_scalingFromPackets);
}

std::unique_ptr<FabricController> FabricSwift::CreateController(FabricSender& sender) const {
  return std::make_unique<Controller>(*this, sender);
}

}  // namespace ns3
