#include <algorithm>
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "ns3/fabric-channel.h"
#include "ns3/string.h"

#include "fixture.h"

namespace railyard::testing {
namespace {

/// Two leaves (8 and 9) of four hosts, and four spines.
class Balancing : public ::testing::Test, protected FabricHarness {
 protected:
  static constexpr std::uint32_t kLeaf = 8;
  static constexpr std::uint32_t kFirstUplink = 5;

  void Build(const std::string& balancer,
             const ns3::FabricTopology& topology = LeafSpine(2, 4, 4)) {
    helper.SetLoadBalancer(balancer);
    SetCongestionControl("ns3::FabricNone");
    Install(topology);
    RecordFrames();
  }

  std::vector<FrameSighting> LeavingTheLeaf() const {
    return FramesAt(kLeaf, ns3::FabricFrameEvent::Transmit, ns3::FabricFrameKind::Data);
  }

  std::map<std::uint32_t, int> PacketsByUplink() const {
    std::map<std::uint32_t, int> packets;
    for (const FrameSighting& frame : LeavingTheLeaf()) ++packets[frame.port];
    return packets;
  }

  bool ArrivedInOrder(std::uint32_t host) const {
    const auto arrivals =
        FramesAt(host, ns3::FabricFrameEvent::Receive, ns3::FabricFrameKind::Data);
    return std::is_sorted(arrivals.begin(), arrivals.end(),
                          [](const auto& a, const auto& b) { return a.sequence < b.sequence; });
  }

  /// The first uplink of the first leaf is changed.
  static ns3::FabricTopology WithOneUplinkAs(Wire wire) {
    ns3::FabricTopology topology = LeafSpine(2, 4, 4);
    const auto uplink =
        std::find_if(topology.links.begin(), topology.links.end(),
                     [](const auto& link) { return std::min(link.a, link.b) == kLeaf; });
    uplink->rateBps = wire.rateBps;
    uplink->delayPs = wire.delayPs;
    return topology;
  }
};

TEST_F(Balancing, SprayingSpreadsOneFlowEvenly) {
  Build("ns3::FabricSpray");
  Send({0, 4, 4'000'000});
  FabricHarness::Run();
  ASSERT_EQ(PacketsByUplink().size(), 4U);
  // Binomial, with a mean of 1,000 and a standard deviation of 27.
  for (const auto& [port, packets] : PacketsByUplink()) EXPECT_NEAR(packets, 1000, 110);
}

TEST_F(Balancing, ReceiversTakeSprayedPacketsOutOfOrderAndNothingIsRepeated) {
  Build("ns3::FabricSpray", WithOneUplinkAs({100 * kGbps, 3 * kMicrosecond}));
  Send({0, 4, 1'000'000});
  FabricHarness::Run();
  EXPECT_FALSE(ArrivedInOrder(4));
  EXPECT_EQ(completed.size(), 1U);
  EXPECT_EQ(Counters().bytesDelivered, 1'000'000U);
  EXPECT_EQ(Counters().bytesRetransmitted, 0U);
}

TEST_F(Balancing, SprayedPacketsShareAcksThoughTheyComeOutOfOrder) {
  Set({{"AckEvery", "8"}});
  Build("ns3::FabricSpray", WithOneUplinkAs({.delayPs = 3 * kMicrosecond}));
  Send({0, 4, 800'000});
  FabricHarness::Run();
  ASSERT_EQ(completed.size(), 1);
  EXPECT_FALSE(ArrivedInOrder(4));
  EXPECT_EQ(Counters().bytesRetransmitted, 0);
  // Of 800 packets. The last is answered whenever it comes, and so is the last to come.
  EXPECT_THAT(FramesAt(4, ns3::FabricFrameEvent::Transmit, ns3::FabricFrameKind::Ack).size(),
              ::testing::AllOf(::testing::Ge(100), ::testing::Le(102)));
}

TEST_F(Balancing, GoBackNTakesReorderingForLoss) {
  Set({{"LossRecovery", "go-back-n"}});
  Build("ns3::FabricSpray", WithOneUplinkAs({100 * kGbps, 3 * kMicrosecond}));
  Send({0, 4, 100'000});
  FabricHarness::Run();
  EXPECT_EQ(completed.size(), 1U);
  EXPECT_EQ(Counters().drops, 0U);
  EXPECT_GT(Counters().bytesRetransmitted, 100'000U);
}

TEST_F(Balancing, AdaptiveRoutingGivesASlowUplinkOnlyWhatItCanCarry) {
  Set({{"HasWin", "false"}});
  Build("ns3::FabricAdaptive", WithOneUplinkAs({20 * kGbps, kMicrosecond}));
  for (std::uint32_t host = 0; host < 4; ++host) Send({host, host + 4, 1'000'000});
  FabricHarness::Run();
  // All four uplinks stay busy, so each carries in proportion to its rate: 20 of 320 Gbit/s.
  EXPECT_NEAR(PacketsByUplink().at(kFirstUplink), 250, 5);
  EXPECT_EQ(Counters().bytesRetransmitted, 0U);
}

TEST_F(Balancing, AFlowletKeepsItsPathAndAGapLetsTheFlowMove) {
  constexpr Picoseconds kGapPs = 5 * kMicrosecond;
  helper.SetLoadBalancer("ns3::FabricFlowlet");
  helper.SetLoadBalancerAttribute("FlowletGap", ns3::StringValue("5us"));
  Install(LeafSpine(2, 4, 4));
  RecordFrames();
  Send({0, 4, 4'000'000});
  // While the host's link crawls, a packet takes 8 us, which makes a gap.
  for (Picoseconds at = 10 * kMicrosecond; at < 400 * kMicrosecond; at += 20 * kMicrosecond) {
    After(at, [this] { fabric->GetChannel(0)->SetDataRate(ns3::DataRate(kGbps)); });
    After(at + kMicrosecond,
          [this] { fabric->GetChannel(0)->SetDataRate(ns3::DataRate(100 * kGbps)); });
  }
  FabricHarness::Run();
  const std::vector<FrameSighting> packets = LeavingTheLeaf();
  int moves = 0;
  for (std::size_t i = 1; i < packets.size(); ++i) {
    if (packets[i].port == packets[i - 1].port) continue;
    ++moves;
    EXPECT_GT(packets[i].timePs - packets[i - 1].timePs, kGapPs);
  }
  EXPECT_GE(moves, 8);  // three in four of twenty gaps
  EXPECT_TRUE(ArrivedInOrder(4));
}

TEST_F(Balancing, SeveralQueuePairsShareAFlowAndTakeTheirOwnPaths) {
  Set({{"QpsPerConnection", "16"}});
  Build("ns3::FabricEcmp");
  Send({0, 4, 1'000'003});
  FabricHarness::Run();
  std::map<std::uint16_t, std::set<std::uint32_t>> uplinksOfQp;
  for (const FrameSighting& frame : LeavingTheLeaf())
    uplinksOfQp[frame.sourcePort].insert(frame.port);
  EXPECT_EQ(uplinksOfQp.size(), 16U);
  for (const auto& [qp, uplinks] : uplinksOfQp) EXPECT_EQ(uplinks.size(), 1U);
  EXPECT_GE(PacketsByUplink().size(), 3U);
  ASSERT_EQ(completed.size(), 1U);
  EXPECT_EQ(completed[0].ackedBytes, 1'000'003U);
  const Picoseconds idealPs = completed[0].idealPs;
  EXPECT_THAT(completed[0].timePs,
              ::testing::AllOf(::testing::Ge(idealPs), ::testing::Le(idealPs * 102 / 100)));
}

TEST(SplitFlow, DoesNotBeatItsIdealByRounding) {
  FabricHarness harness;
  harness.Set({{"QpsPerConnection", "2"}});
  harness.Install(Star(2, kNvLink, ns3::FabricNodeKind::NvSwitch));
  for (std::uint64_t bytes = 1400; bytes < 1600; ++bytes) {
    harness.Send({0, 1, bytes}, static_cast<Picoseconds>(bytes) * kMicrosecond);
  }
  FabricHarness::Run();
  ASSERT_EQ(harness.completed.size(), 200U);
  for (const FlowEnd& end : harness.completed) EXPECT_GE(end.timePs - end.startPs, end.idealPs);
}

TEST(EcmpSeed, MovesTheFlowsAsTheRunsSeedWould) {
  const auto uplinks = [](const FabricHarness::Attributes& attributes) {
    FabricHarness harness;
    harness.Set(attributes);
    harness.Install(LeafSpine(2, 4, 4));
    harness.RecordFrames();
    for (int i = 0; i < 16; ++i) harness.Send({0, 4, 1000});
    FabricHarness::Run();
    std::vector<std::uint32_t> ports;
    for (const auto& frame :
         harness.FramesAt(8, ns3::FabricFrameEvent::Transmit, ns3::FabricFrameKind::Data)) {
      ports.push_back(frame.port);
    }
    return ports;
  };
  EXPECT_NE(uplinks({{"EcmpSeed", "7"}}), uplinks({}));
  EXPECT_EQ(uplinks({{"EcmpSeed", "7"}}), uplinks({{"Seed", "7"}}));
  EXPECT_EQ(uplinks({{"EcmpSeed", "1"}, {"Seed", "7"}}), uplinks({}));
}

}  // namespace
}  // namespace railyard::testing
