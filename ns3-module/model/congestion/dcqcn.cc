#include <algorithm>
#include <cmath>
#include <list>
#include <queue>

#include "ns3/boolean.h"
#include "ns3/data-rate.h"
#include "ns3/double.h"
#include "ns3/fabric-congestion-control.h"
#include "ns3/nstime.h"
#include "ns3/uinteger.h"

namespace ns3 {

/// DCQCN (Zhu et al., SIGCOMM 2015). By default it is the Mellanox variant of SimAI and the HPCC
/// simulator: the rate is cut on a timer rather than at each CNP, and there is no byte counter.
class FabricDcqcn : public FabricCongestionControl {
 public:
  static TypeId GetTypeId();

  Needs GetNeeds() const override {
    return {.repacesAtOnce = m_repacesAtOnce,
            .isRepeatable = true,
            .acksBelowLineRate = m_byteCounter != 0};
  }
  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& sender) const override;

 private:
  class Controller;

  Time m_alphaInterval;
  Time m_decreaseInterval;
  Time m_increaseInterval;
  bool m_clampTargetRate = false;
  double m_gain = 0;
  std::uint32_t m_fastRecoverySteps = 0;
  DataRate m_additiveStep;
  DataRate m_hyperStep;
  DataRate m_minRate;
  Time m_reactionDelay;
  bool m_cutsAtEachCnp = false;
  std::uint32_t m_byteCounter = 0;
  bool m_repacesAtOnce = false;
};

class FabricDcqcn::Controller : public FabricController {
 public:
  Controller(const FabricDcqcn& scheme, const FabricSender& sender)
      : m_scheme(scheme), m_targetBps(sender.rateBps) {}

  void OnAck(FabricSender& sender, const FabricAck& ack) override {
    if (m_scheme.m_byteCounter != 0) CountBytes(sender);
    if (!ack.marked) return;
    if (m_scheme.m_reactionDelay.IsZero()) {
      OnCnp(sender, ack.nowPs);
    } else {
      m_reactionsDuePs.push(ack.nowPs + m_scheme.m_reactionDelay.GetTimeStep());
    }
    SetTimer(sender);
  }

  void OnTimer(FabricSender& sender, std::int64_t duePs) override {
    if (duePs == m_increaseDuePs) {
      m_increaseDuePs += m_scheme.m_increaseInterval.GetTimeStep();
      Increase(sender, m_timerSteps);
    } else if (m_cutIsPending && duePs == m_decreaseDuePs) {
      CatchUpAlpha(duePs);
      Cut(sender, duePs);
    } else {
      m_reactionsDuePs.pop();
      OnCnp(sender, duePs);
    }
    SetTimer(sender);
  }

 private:
  /// How often a periodic timer, next due at `duePs`, has expired by `nowPs`.
  static std::int64_t TicksDue(std::int64_t duePs, std::int64_t periodPs, std::int64_t nowPs) {
    return nowPs < duePs ? 0 : (nowPs - duePs) / periodPs + 1;
  }

  void SetTimer(FabricSender& sender) const {
    sender.timerPs = std::min({m_increaseDuePs, m_cutIsPending ? m_decreaseDuePs : kFabricNever,
                               m_reactionsDuePs.empty() ? kFabricNever : m_reactionsDuePs.front()});
  }

  void OnCnp(FabricSender& sender, std::int64_t nowPs) {
    if (!m_scheme.m_cutsAtEachCnp) {
      ScheduleCut(nowPs);
      return;
    }
    CatchUpAlpha(nowPs);
    Cut(sender, nowPs);
    m_alpha += m_scheme.m_gain * (1 - m_alpha);
    m_alphaDuePs = nowPs + m_scheme.m_alphaInterval.GetTimeStep();
  }

  void ScheduleCut(std::int64_t nowPs) {
    const std::int64_t decreaseIntervalPs = m_scheme.m_decreaseInterval.GetTimeStep();
    if (m_alphaDuePs == kFabricNever) {
      constexpr std::int64_t kLagPs = 1000;  // so that alpha is updated before each cut
      m_alphaDuePs = nowPs + m_scheme.m_alphaInterval.GetTimeStep();
      m_decreaseDuePs = nowPs + decreaseIntervalPs + kLagPs;
    } else {
      CatchUpAlpha(nowPs);
      m_alphaSawCnp = true;
      m_decreaseDuePs += TicksDue(m_decreaseDuePs, decreaseIntervalPs, nowPs) * decreaseIntervalPs;
    }
    m_cutIsPending = true;
  }

  void CatchUpAlpha(std::int64_t nowPs) {
    const std::int64_t periodPs = m_scheme.m_alphaInterval.GetTimeStep();
    const std::int64_t ticks = TicksDue(m_alphaDuePs, periodPs, nowPs);
    if (ticks == 0) return;
    const double decay = 1 - m_scheme.m_gain;
    m_alpha = decay * m_alpha + (m_alphaSawCnp ? m_scheme.m_gain : 0);
    if (ticks > 1) m_alpha *= std::pow(decay, static_cast<double>(ticks - 1));
    m_alphaSawCnp = false;
    m_alphaDuePs += ticks * periodPs;
  }

  void Cut(FabricSender& sender, std::int64_t nowPs) {
    if (m_scheme.m_clampTargetRate || m_timerSteps + m_byteSteps > 0) m_targetBps = sender.rateBps;
    const double cutBps = static_cast<double>(sender.rateBps) * (1 - m_alpha / 2);
    sender.rateBps = std::max(m_scheme.m_minRate.GetBitRate(), static_cast<std::uint64_t>(cutBps));
    m_timerSteps = 0;
    m_byteSteps = 0;
    m_countedToByte = sender.nextByte;
    m_cutIsPending = false;
    m_increaseDuePs = nowPs + m_scheme.m_increaseInterval.GetTimeStep();
  }

  void CountBytes(FabricSender& sender) {
    while (m_increaseDuePs != kFabricNever &&
           sender.nextByte >= m_countedToByte + m_scheme.m_byteCounter) {
      m_countedToByte += m_scheme.m_byteCounter;
      Increase(sender, m_byteSteps);
      SetTimer(sender);
    }
  }

  /// `steps` is the count of whichever expired, the timer or the byte counter.
  void Increase(FabricSender& sender, std::uint64_t& steps) {
    m_targetBps = std::min(m_targetBps + TargetStepBps(), sender.lineRateBps);
    sender.rateBps = (sender.rateBps + m_targetBps + 1) / 2;
    ++steps;
    if (sender.rateBps == sender.lineRateBps) m_increaseDuePs = kFabricNever;
  }

  /// Fast recovery ends when either count has run through it, and hyper increase needs both to.
  std::uint64_t TargetStepBps() const {
    const std::uint64_t byteSteps = m_scheme.m_byteCounter == 0 ? m_timerSteps : m_byteSteps;
    const auto [fewer, more] = std::minmax(m_timerSteps, byteSteps);
    if (more < m_scheme.m_fastRecoverySteps) return 0;
    const bool isHyper = fewer > m_scheme.m_fastRecoverySteps;
    return (isHyper ? m_scheme.m_hyperStep : m_scheme.m_additiveStep).GetBitRate();
  }

  const FabricDcqcn& m_scheme;
  std::uint64_t m_targetBps;
  double m_alpha = 1;
  /// Increases since the last cut.
  std::uint64_t m_timerSteps = 0;
  std::uint64_t m_byteSteps = 0;
  std::uint64_t m_countedToByte = 0;
  bool m_alphaSawCnp = false;
  bool m_cutIsPending = false;
  std::int64_t m_alphaDuePs = kFabricNever;
  std::int64_t m_decreaseDuePs = kFabricNever;
  std::int64_t m_increaseDuePs = kFabricNever;
  /// On a list, because an empty deque allocates and most runs have no reaction delay.
  std::queue<std::int64_t, std::list<std::int64_t>> m_reactionsDuePs;
};

NS_OBJECT_ENSURE_REGISTERED(FabricDcqcn);

TypeId FabricDcqcn::GetTypeId() {
  static const TypeId kTypeId =
      TypeId("ns3::FabricDcqcn")
          .SetParent<FabricCongestionControl>()
          .SetGroupName("GpuFabric")
          .AddConstructor<FabricDcqcn>()
          .AddAttribute(
              "AlphaResumeInterval", "Period of the update of alpha", TimeValue(MicroSeconds(55)),
              MakeTimeAccessor(&FabricDcqcn::m_alphaInterval), MakeTimeChecker(NanoSeconds(1)))
          .AddAttribute("RateDecreaseInterval", "Shortest time between two rate cuts",
                        TimeValue(MicroSeconds(4)),
                        MakeTimeAccessor(&FabricDcqcn::m_decreaseInterval),
                        MakeTimeChecker(NanoSeconds(1)))
          .AddAttribute("RpTimer", "Period of the rate increase", TimeValue(MicroSeconds(900)),
                        MakeTimeAccessor(&FabricDcqcn::m_increaseInterval),
                        MakeTimeChecker(NanoSeconds(1)))
          .AddAttribute("ClampTargetRate", "Lower the target rate at every cut, not only the first",
                        BooleanValue(false), MakeBooleanAccessor(&FabricDcqcn::m_clampTargetRate),
                        MakeBooleanChecker())
          .AddAttribute("EwmaGain", "Weight of the newest sample in alpha", DoubleValue(1.0 / 16),
                        MakeDoubleAccessor(&FabricDcqcn::m_gain), MakeDoubleChecker<double>(0, 1))
          .AddAttribute("FastRecoveryTimes", "Increases before the target rate itself rises",
                        UintegerValue(5), MakeUintegerAccessor(&FabricDcqcn::m_fastRecoverySteps),
                        MakeUintegerChecker<std::uint32_t>())
          .AddAttribute("RateAi", "Additive increase", DataRateValue(DataRate("50Mbps")),
                        MakeDataRateAccessor(&FabricDcqcn::m_additiveStep), MakeDataRateChecker())
          .AddAttribute("RateHai", "Hyper-additive increase", DataRateValue(DataRate("100Mbps")),
                        MakeDataRateAccessor(&FabricDcqcn::m_hyperStep), MakeDataRateChecker())
          .AddAttribute("MinRate", "Lowest sending rate", DataRateValue(DataRate("100Mbps")),
                        MakeDataRateAccessor(&FabricDcqcn::m_minRate), MakeDataRateChecker())
          .AddAttribute("CnpReactionDelay", "Time that a NIC takes to act on a CNP",
                        TimeValue(Time(0)), MakeTimeAccessor(&FabricDcqcn::m_reactionDelay),
                        MakeTimeChecker(Time(0)))
          .AddAttribute("CutAtEachCnp", "Cut the rate and raise alpha at each CNP, not on timers",
                        BooleanValue(false), MakeBooleanAccessor(&FabricDcqcn::m_cutsAtEachCnp),
                        MakeBooleanChecker())
          .AddAttribute("RepaceAtOnce",
                        "A new rate also moves the packet that waits, unlike in SimAI and HPCC",
                        BooleanValue(false), MakeBooleanAccessor(&FabricDcqcn::m_repacesAtOnce),
                        MakeBooleanChecker())
          .AddAttribute("ByteCounter", "Bytes sent that earn a rate increase; 0 for no counter",
                        UintegerValue(0), MakeUintegerAccessor(&FabricDcqcn::m_byteCounter),
                        MakeUintegerChecker<std::uint32_t>());
  return kTypeId;
}

std::unique_ptr<FabricController> FabricDcqcn::CreateController(FabricSender& sender) const {
  return std::make_unique<Controller>(*this, sender);
}

}  // namespace ns3
