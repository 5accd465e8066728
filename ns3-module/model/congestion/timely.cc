#include <utility>

#include "ns3/double.h"
#include "ns3/nstime.h"
#include "ns3/uinteger.h"

#include "rounds.h"

namespace ns3 {

/// TIMELY (Mittal et al., SIGCOMM 2015), as in the HPCC simulator: once a round trip, the rate
/// follows the gradient of the RTT.
class FabricTimely : public FabricCongestionControl {
 public:
  static TypeId GetTypeId();

  /// Packets carry the time at which they were sent.
  Needs GetNeeds() const override {
    return {.everyAck = true, .extraHeaderBytes = 8, .isRepeatable = true};
  }
  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& sender) const override;

 private:
  class Controller;

  double m_gain = 0;
  double m_decreaseFactor = 0;
  Time m_lowRtt;
  Time m_highRtt;
  Time m_gradientRtt;
  std::uint32_t m_additiveSteps = 0;
  DataRate m_additiveStep;
  DataRate m_hyperStep;
  DataRate m_minRate;
};

class FabricTimely::Controller : public FabricController {
 public:
  explicit Controller(const FabricTimely& scheme) : m_scheme(scheme) {}

  void OnAck(FabricSender& sender, const FabricAck& ack) override {
    const fabric::AckRole role = m_rounds.Advance(sender);
    if (role == fabric::AckRole::WithinRound) return;
    const auto rttPs = static_cast<double>(ack.nowPs - ack.sentAtPs);
    const double risePs = rttPs - std::exchange(m_lastRttPs, rttPs);
    if (role == fabric::AckRole::First) return;
    m_risePs += m_scheme.m_gain * (risePs - m_risePs);
    const double rateBps = NextRate(static_cast<double>(sender.rateBps), rttPs);
    sender.rateBps = fabric::BoundRate(rateBps, m_scheme.m_minRate, sender);
  }

 private:
  double NextRate(double rateBps, double rttPs) {
    const double highPs = m_scheme.m_highRtt.GetDouble();
    const double excess =
        rttPs > highPs ? 1 - highPs / rttPs : m_risePs / m_scheme.m_gradientRtt.GetDouble();
    if (rttPs >= m_scheme.m_lowRtt.GetDouble() && excess > 0) {
      m_increases = 0;
      return rateBps * (1 - m_scheme.m_decreaseFactor * excess);
    }
    const bool isHyper = m_increases++ >= m_scheme.m_additiveSteps;
    const DataRate& step = isHyper ? m_scheme.m_hyperStep : m_scheme.m_additiveStep;
    return rateBps + static_cast<double>(step.GetBitRate());
  }

  const FabricTimely& m_scheme;
  fabric::Rounds m_rounds;
  double m_lastRttPs = 0;
  /// The smoothed change of the RTT from one round to the next.
  double m_risePs = 0;
  std::uint64_t m_increases = 0;
};

NS_OBJECT_ENSURE_REGISTERED(FabricTimely);

TypeId FabricTimely::GetTypeId() {
  static const TypeId kTypeId =
      TypeId("ns3::FabricTimely")
          .SetParent<FabricCongestionControl>()
          .SetGroupName("GpuFabric")
          .AddConstructor<FabricTimely>()
          .AddAttribute("TimelyAlpha", "Weight of the newest sample in the RTT gradient",
                        DoubleValue(0.875), MakeDoubleAccessor(&FabricTimely::m_gain),
                        MakeDoubleChecker<double>(0, 1))
          .AddAttribute("TimelyBeta", "Strength of a decrease", DoubleValue(0.8),
                        MakeDoubleAccessor(&FabricTimely::m_decreaseFactor),
                        MakeDoubleChecker<double>(0, 1))
          .AddAttribute("TimelyTLow", "RTT below which the rate always rises",
                        TimeValue(MicroSeconds(50)), MakeTimeAccessor(&FabricTimely::m_lowRtt),
                        MakeTimeChecker(Time(0)))
          .AddAttribute("TimelyTHigh", "RTT above which the rate always falls",
                        TimeValue(MicroSeconds(500)), MakeTimeAccessor(&FabricTimely::m_highRtt),
                        MakeTimeChecker(NanoSeconds(1)))
          .AddAttribute("TimelyMinRtt", "Rise of the RTT in a round that is a gradient of 1",
                        TimeValue(MicroSeconds(20)), MakeTimeAccessor(&FabricTimely::m_gradientRtt),
                        MakeTimeChecker(NanoSeconds(1)))
          .AddAttribute("TimelyHaiThresh", "Additive increases in a row before hyper-additive ones",
                        UintegerValue(5), MakeUintegerAccessor(&FabricTimely::m_additiveSteps),
                        MakeUintegerChecker<std::uint32_t>())
          .AddAttribute("RateAi", "Additive increase", DataRateValue(DataRate("50Mbps")),
                        MakeDataRateAccessor(&FabricTimely::m_additiveStep), MakeDataRateChecker())
          .AddAttribute("RateHai", "Hyper-additive increase", DataRateValue(DataRate("100Mbps")),
                        MakeDataRateAccessor(&FabricTimely::m_hyperStep), MakeDataRateChecker())
          .AddAttribute("MinRate", "Lowest sending rate", DataRateValue(DataRate("100Mbps")),
                        MakeDataRateAccessor(&FabricTimely::m_minRate), MakeDataRateChecker());
  return kTypeId;
}

std::unique_ptr<FabricController> FabricTimely::CreateController(FabricSender& /*sender*/) const {
  return std::make_unique<Controller>(*this);
}

}  // namespace ns3
