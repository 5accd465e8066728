#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "random-fabric.h"

namespace railyard::testing {
namespace {

using ns3::FabricFrameEvent;
using ns3::FabricFrameKind;

struct DcqcnSettings {
  Picoseconds alphaPs = kMicrosecond;
  Picoseconds decreasePs = 4 * kMicrosecond;
  Picoseconds increasePs = 30 * kMicrosecond;
  double gain = 1.0 / 16;
  bool clampsTarget = false;
  int fastRecoveries = 1;
  double additiveBps = 1e9;
  double hyperBps = 5e9;
  double leastBps = 1e9;

  FabricHarness::Attributes AsAttributes() const {
    return {{"AlphaResumeInterval", fmt::format("{}ps", alphaPs)},
            {"RateDecreaseInterval", fmt::format("{}ps", decreasePs)},
            {"RpTimer", fmt::format("{}ps", increasePs)},
            {"EwmaGain", fmt::format("{}", gain)},
            {"ClampTargetRate", fmt::format("{}", clampsTarget)},
            {"FastRecoveryTimes", fmt::format("{}", fastRecoveries)},
            {"RateAi", fmt::format("{:.0f}bps", additiveBps)},
            {"RateHai", fmt::format("{:.0f}bps", hyperBps)},
            {"MinRate", fmt::format("{:.0f}bps", leastBps)}};
  }
};

/// DCQCN as the peers run it: three timers, each of whose expiries is an event.
class PlainDcqcn {
 public:
  static constexpr double kLineRateBps = 100e9;

  explicit PlainDcqcn(const DcqcnSettings& settings) : m_settings(settings) {}

  double RateAt(Picoseconds timePs) {
    while (std::min({m_alphaAt, m_increaseAt, m_decreaseAt}) <= timePs) {
      if (m_alphaAt <= std::min(m_increaseAt, m_decreaseAt)) {
        UpdateAlpha();
      } else if (m_increaseAt <= m_decreaseAt) {
        Increase();
      } else {
        Decrease();
      }
    }
    return m_rate;
  }

  void Notify(Picoseconds timePs) {
    RateAt(timePs);
    m_flagForDecrease = true;
    m_flagForAlpha = m_alphaAt != ns3::kFabricNever;
    if (m_flagForAlpha) return;
    m_alphaAt = timePs + m_settings.alphaPs;
    m_decreaseAt = timePs + m_settings.decreasePs + kNanosecond;
  }

  int cuts = 0;
  int hyperIncreases = 0;

 private:
  void UpdateAlpha() {
    m_alpha = (1 - m_settings.gain) * m_alpha + (m_flagForAlpha ? m_settings.gain : 0);
    m_flagForAlpha = false;
    m_alphaAt += m_settings.alphaPs;
  }

  void Decrease() {
    if (m_flagForDecrease) {
      if (m_settings.clampsTarget || m_stage > 0) m_target = m_rate;
      m_rate = std::max(m_settings.leastBps, m_rate * (1 - m_alpha / 2));
      m_stage = 0;
      m_increaseAt = m_decreaseAt + m_settings.increasePs;
      ++cuts;
    }
    m_flagForDecrease = false;
    m_decreaseAt += m_settings.decreasePs;
  }

  void Increase() {
    if (m_stage == m_settings.fastRecoveries) m_target += m_settings.additiveBps;
    if (m_stage > m_settings.fastRecoveries) {
      m_target += m_settings.hyperBps;
      ++hyperIncreases;
    }
    m_target = std::min(m_target, kLineRateBps);
    m_rate = (m_rate + m_target) / 2;
    ++m_stage;
    m_increaseAt += m_settings.increasePs;
  }

  DcqcnSettings m_settings;
  double m_rate = kLineRateBps;
  double m_target = kLineRateBps;
  double m_alpha = 1;
  int m_stage = 0;
  bool m_flagForAlpha = false;
  bool m_flagForDecrease = false;
  Picoseconds m_alphaAt = ns3::kFabricNever;
  Picoseconds m_decreaseAt = ns3::kFabricNever;
  Picoseconds m_increaseAt = ns3::kFabricNever;
};

/// Host 1 sends to host 0 all along, while host 2 disturbs it with bursts.
class DisturbedFlow : public FabricHarness {
 public:
  DisturbedFlow(const DcqcnSettings& settings, const Attributes& attributes, Dice& dice) {
    Set(attributes);
    SetCongestionControl("ns3::FabricDcqcn", settings.AsAttributes());
    helper.SetEcnThresholds(100 * kGbps, {5000, 40'000, 0.3});
    Install(Star(3));
    On<const ns3::FabricFrameRecord&>("Frame", [this](const ns3::FabricFrameRecord& frame) {
      if (frame.node == 1) frames.push_back({frame, Now()});
    });
    On<const ns3::FabricFlowRecord&, ns3::Time>(
        "RateChanged", [this](const ns3::FabricFlowRecord& record, const ns3::Time& when) {
          if (record.flow.source == 1) m_rates[when.GetTimeStep()] = record.rateBps;
        });
    Send({1, 0, 2'000'000});
    for (int burst = 0; burst < 5; ++burst) {
      const Picoseconds startPs = burst * dice.Below(100 * kMicrosecond);
      Send({2, 0, 50'000 + dice.Below(100'000U)}, startPs);
    }
    Run();
  }

  /// By the trace source.
  double RateAt(Picoseconds timePs) const {
    return static_cast<double>(std::prev(m_rates.upper_bound(timePs))->second);
  }

 private:
  std::map<Picoseconds, std::uint64_t> m_rates{{0, 100 * kGbps}};
};

TEST(Dcqcn, LazyTimersGiveTheRatesOfAnEventForEveryExpiry) {
  int cuts = 0;
  int hyperIncreases = 0;
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    Dice dice(seed);
    const DcqcnSettings settings{.alphaPs = dice.Pick<Picoseconds>({1, 4, 55}) * kMicrosecond,
                                 .decreasePs = dice.Pick<Picoseconds>({1, 4, 50}) * kMicrosecond,
                                 .increasePs = dice.Pick<Picoseconds>({3, 20, 55}) * kMicrosecond,
                                 .gain = dice.Pick({1.0 / 16, 1.0 / 256, 0.5}),
                                 .clampsTarget = dice.OneIn(2),
                                 .fastRecoveries = dice.Pick({0, 1, 5}),
                                 .leastBps = dice.Pick({1e9, 40e9})};
    const DisturbedFlow run(settings, {{"HasWin", dice.Pick({"true", "false"})}}, dice);
    PlainDcqcn model(settings);
    for (const FrameSighting& frame : run.frames) {
      if (frame.kind == FabricFrameKind::Ack && frame.marked) model.Notify(frame.timePs);
      if (frame.kind != FabricFrameKind::Data) continue;
      // The fabric keeps whole bit/s.
      ASSERT_NEAR(run.RateAt(frame.timePs), model.RateAt(frame.timePs), 1000)
          << "seed " << seed << " at " << frame.timePs;
    }
    cuts += model.cuts;
    hyperIncreases += model.hyperIncreases;
  }
  EXPECT_GT(cuts, 100);
  EXPECT_GT(hyperIncreases, 100);
}

TEST(Dcqcn, PacketsArePacedAtTheRateWhenRateBound) {
  for (const bool isBound : {true, false}) {
    Dice dice(1);
    const DisturbedFlow run({}, {{"HasWin", "false"}, {"RateBound", isBound ? "1" : "0"}}, dice);
    const auto sent = run.FramesAt(1, FabricFrameEvent::Transmit, FabricFrameKind::Data);
    double slowestBps = 100e9;
    for (std::size_t i = 0; i + 1 < sent.size(); ++i) {
      const double rateBps = run.RateAt(sent[i].timePs);
      slowestBps = std::min(slowestBps, rateBps);
      ASSERT_NEAR(static_cast<double>(sent[i + 1].timePs - sent[i].timePs),
                  8 * 1052 * 1e12 / (isBound ? rateBps : 100e9), 1);
    }
    EXPECT_LT(slowestBps, 50e9);
  }
}

/// The longest gap between two packets of a flow that marks have cut to 1 Mbit/s.
Picoseconds LongestGapAfterCuts(bool repacesAtOnce) {
  FabricHarness run;
  run.Set({{"HasWin", "false"}});
  run.SetCongestionControl("ns3::FabricDcqcn", {{"MinRate", "1Mbps"},
                                                {"RateDecreaseInterval", "1us"},
                                                {"RpTimer", "300us"},
                                                {"RepaceAtOnce", repacesAtOnce ? "1" : "0"}});
  run.helper.SetEcnThresholds(100 * kGbps, {1000, 1000, 1});
  run.Install(Star(3, {.delayPs = 20 * kMicrosecond}));
  run.RecordFrames();
  for (const std::uint32_t source : {1U, 2U}) run.Send({source, 0, 1'000'000});
  FabricHarness::Run();
  const auto sent = run.FramesAt(1, FabricFrameEvent::Transmit, FabricFrameKind::Data);
  Picoseconds longest = 0;
  for (std::size_t i = 1; i < sent.size(); ++i)
    longest = std::max(longest, sent[i].timePs - sent[i - 1].timePs);
  return longest;
}

TEST(Dcqcn, ARateIncreaseBringsTheWaitingPacketForward) {
  // The queue and the round trip delay the last mark by 160 us, and the increase comes 300 us
  // later.
  EXPECT_LT(LongestGapAfterCuts(true), 500 * kMicrosecond);
  EXPECT_GT(LongestGapAfterCuts(false), kMillisecond);
}

TEST(Dcqcn, AVariableWindowShrinksWithTheRate) {
  Dice dice(1);
  const DisturbedFlow run({}, {{"VarWin", "true"}, {"RateBound", "false"}}, dice);
  std::uint64_t ackedBytes = 0;
  int filledWhileSlow = 0;
  for (const FrameSighting& frame : run.frames) {
    if (frame.kind == FabricFrameKind::Ack) ackedBytes = frame.sequence;
    if (frame.kind != FabricFrameKind::Data) continue;
    const double windowBytes = 52'000 * run.RateAt(frame.timePs) / 100e9;
    const auto inFlight = static_cast<double>(frame.sequence - ackedBytes);
    ASSERT_LT(inFlight, windowBytes);
    if (windowBytes < 26'000 && inFlight + 1000 >= windowBytes) ++filledWhileSlow;
  }
  EXPECT_GT(filledWhileSlow, 10);
}

}  // namespace
}  // namespace railyard::testing
