// InfiniBand's link credits, and native NVLink.

#include <algorithm>

#include <gtest/gtest.h>

#include "fixture.h"

namespace railyard::testing {
namespace {

class Credits : public ::testing::Test, public FabricHarness {
 protected:
  using FabricHarness::Run;

  Credits() {
    Set({{"FlowControl", "credit"}, {"HeaderBytes", "0"}, {"HasWin", "false"}});
    SetCongestionControl("ns3::FabricNone");
  }
};

TEST_F(Credits, AnIncastLosesNothingAndKeepsItsLinkBusy) {
  constexpr std::uint32_t kSenders = 32;
  constexpr std::uint64_t kShareBytes = 30'000;
  Set({{"BufferBytes", std::to_string((kSenders + 1) * kShareBytes)}});
  Install(Star(kSenders + 1));
  for (std::uint32_t host = 1; host <= kSenders; ++host)
    Send({.source = host, .destination = 0, .bytes = 200'000, .connection = 1});
  Run();
  ASSERT_EQ(completed.size(), kSenders);
  EXPECT_EQ(completed.back().timePs, (kSenders * 200 + 1) * 80 * kNanosecond + 2 * kMicrosecond);
  EXPECT_EQ(Counters().drops + Counters().pfcPauses, 0);
  const std::uint64_t queueBytes = fabric->GetPortCounters(kSenders + 1, 1).maxQueueBytes;
  EXPECT_LE(queueBytes, kSenders * kShareBytes);
  EXPECT_GT(queueBytes, kSenders * kShareBytes * 9 / 10);
  EXPECT_GT(fabric->GetPortCounters(1, 1).pausedPs, 0);
}

TEST_F(Credits, ASmallBufferAllowsItsSizeEveryRoundTrip) {
  Set({{"BufferBytes", "10000"}});
  Install(Star(2));
  EXPECT_EQ(helper.GetWarnings().size(), 1);
  Send({.source = 0, .destination = 1, .bytes = 501'000, .connection = 1});
  Run();
  // Five packets go, and the first one's credit is back after its own time and two delays.
  constexpr Picoseconds kRound = 80 * kNanosecond + 2 * kMicrosecond;
  EXPECT_EQ(completed.at(0).timePs, 101 * kRound + 80 * kNanosecond);
}

TEST_F(Credits, AClassWithoutCreditsHoldsUpNoOther) {
  Set({{"BufferBytes", "100000"}});
  ns3::FabricTopology topology = Star(3);
  topology.links[1].rateBps = kGbps;
  Install(topology);
  Send({.source = 0, .destination = 1, .bytes = 1'000'000, .priority = 1});
  Send({.source = 0, .destination = 2, .bytes = 1'000'000, .connection = 1}, 100 * kMicrosecond);
  Run();
  EXPECT_LT(completed.at(0).timePs, 184 * kMicrosecond);
}

TEST_F(Credits, ACycleOfFullBuffersIsFound) {
  Set({{"BufferBytes", "100000"}});
  Install(SwitchRing(5));
  for (std::uint32_t i = 0; i < 5; ++i) Send({i, (i + 2) % 5, 2'000'000});
  Run();
  EXPECT_TRUE(completed.empty());
  EXPECT_EQ(fabric->FindPauseCycle().size(), 5);
}

class NativeNvlink : public ::testing::Test, public FabricHarness {
 protected:
  using FabricHarness::Run;

  static constexpr std::uint64_t kBytes = 16U << 20U;
  /// A byte lasts 2.5 ps.
  static constexpr Wire kWire{3200 * kGbps, 100 * kNanosecond};

  NativeNvlink() { Set({{"NvlinkNative", "true"}}); }

  void InstallServer(std::uint32_t gpus) {
    Install(Star(gpus, kWire, ns3::FabricNodeKind::NvSwitch));
  }
  /// Runs, and gives the share of a link's rate at which `bytes` would have taken that long.
  double Efficiency(std::uint64_t bytes) {
    Run();
    return 2.5 * static_cast<double>(bytes) / static_cast<double>(completed.back().timePs);
  }
};

TEST_F(NativeNvlink, OneWayTrafficPaysHeadersAndOnePacketAtTheSwitch) {
  SetCongestionControl("ns3::FabricHpcc");
  InstallServer(2);
  Send({0, 1, kBytes});
  Run();
  constexpr Picoseconds kPacket = 360;
  EXPECT_EQ(completed.at(0).timePs, (kBytes / 128 + 1) * kPacket + 2 * kWire.delayPs);
  EXPECT_EQ(Counters().hops, 2 * kBytes / 16384);
  EXPECT_EQ(fabric->GetPortCounters(1, 1).bytes, kBytes / 8);
}

TEST_F(NativeNvlink, TwoWayTrafficAlsoPaysResponses) {
  InstallServer(8);
  for (std::uint32_t gpu = 0; gpu < 8; ++gpu) Send({gpu, (gpu + 1) % 8, kBytes});
  EXPECT_NEAR(Efficiency(kBytes), 128.0 / 160, 0.005);
}

TEST_F(NativeNvlink, AnAllToAllIsAsEfficientAsARing) {
  InstallServer(8);
  for (std::uint32_t pair = 0; pair < 64; ++pair) {
    if (pair / 8 != pair % 8) Send({pair / 8, pair % 8, kBytes});
  }
  EXPECT_NEAR(Efficiency(7 * kBytes), 128.0 / 160, 0.005);
}

TEST_F(NativeNvlink, AnIncastIsLosslessWithNoSharedBuffer) {
  Set({{"BufferBytes", "1000"}, {"ErrorRatePerLink", "0.1"}});
  InstallServer(8);
  for (std::uint32_t gpu = 1; gpu < 8; ++gpu) Send({gpu, 0, kBytes});
  EXPECT_NEAR(Efficiency(7 * kBytes), 128.0 / 144, 0.002);
  EXPECT_EQ(Counters().drops + Counters().ecnMarks + Counters().pfcPauses, 0);
  EXPECT_LT(fabric->GetPortCounters(8, 1).maxQueueBytes, 7 * 400'000);
}

TEST_F(NativeNvlink, AGpuSharesItsCopyRateAmongItsLinks) {
  Set({{"GpuCopyRate", "1600Gbps"}});
  Install(Mesh(2, 2, kWire));
  Send({0, 1, kBytes});
  Send({0, 2, kBytes});
  EXPECT_NEAR(Efficiency(2 * kBytes), 0.5, 0.001);
  EXPECT_GT(completed.front().timePs, completed.back().timePs * 99 / 100);
}

TEST_F(NativeNvlink, ARateLimitHoldsForEvenOneBurst) {
  InstallServer(2);
  Send({.source = 0, .destination = 2, .bytes = 10'000, .rateLimitBps = 80 * kGbps});
  Run();
  EXPECT_EQ(completed.at(0).timePs, kMicrosecond + kWire.delayPs);
}

}  // namespace
}  // namespace railyard::testing
