#include <map>
#include <utility>

#include <gmock/gmock.h>

#include "fixture.h"

namespace railyard::testing {
namespace {

using ns3::FabricNodeKind;
using ::testing::ElementsAre;
using ::testing::Pair;

class Stripes : public ::testing::Test, protected FabricHarness {
 protected:
  Stripes() {
    Set({{"MergePorts", "true"}, {"HasWin", "false"}, {"HeaderBytes", "250"}});
    SetCongestionControl("ns3::FabricNone");
  }

  /// Each host has a link to a switch of each rate, and the switches have none to one another.
  static ns3::FabricTopology Planes(std::uint32_t hosts, const std::vector<std::uint64_t>& gbps,
                                    FabricNodeKind kind = FabricNodeKind::Switch) {
    ns3::FabricTopology topology = Hosts(hosts);
    for (const std::uint64_t rate : gbps) {
      const std::uint32_t hub = topology.AddNode(kind);
      for (std::uint32_t host = 0; host < hosts; ++host) Join(topology, host, hub, {rate * kGbps});
    }
    return topology;
  }

  void Carry(const ns3::FabricTopology& topology, const ns3::FabricFlow& flow) {
    Install(topology);
    RecordFrames();
    Send(flow);
    FabricHarness::Run();
  }

  std::map<std::uint32_t, std::uint64_t> PayloadByPort(std::uint32_t node,
                                                       ns3::FabricFrameEvent event) const {
    std::map<std::uint32_t, std::uint64_t> bytes;
    for (const FrameSighting& frame : FramesAt(node, event, ns3::FabricFrameKind::Data))
      bytes[frame.port] += frame.payloadBytes;
    return bytes;
  }
  auto SentByPort(std::uint32_t node) const {
    return PayloadByPort(node, ns3::FabricFrameEvent::Transmit);
  }
};

auto AboutBytes(std::uint64_t bytes) {
  return ::testing::AllOf(::testing::Ge(bytes - 2), ::testing::Le(bytes + 2));
}

TEST_F(Stripes, FourPlanesCarryAMessageInAQuarterOfTheTime) {
  Carry(Planes(2, {100, 100, 100, 100}),
        {.source = 0, .destination = 1, .bytes = 400'000, .connection = 1});
  ASSERT_EQ(completed.size(), 1);
  // 100 packets of 100 ns on each port, and the last again at the switch.
  EXPECT_EQ(completed[0].timePs, 101 * 100 * kNanosecond + 2 * kMicrosecond);
  EXPECT_EQ(Counters().bytesDelivered, 400'000);
}

TEST_F(Stripes, PortsShareAFlowInProportionToTheirRates) {
  Carry(Planes(2, {100, 300}), {0, 1, 400'000});
  EXPECT_THAT(SentByPort(0),
              ElementsAre(Pair(1, AboutBytes(100'000)), Pair(2, AboutBytes(300'000))));
}

TEST_F(Stripes, WithoutMergingAFlowKeepsToOnePort) {
  Set({{"MergePorts", "false"}});
  Carry(Planes(2, {100, 100}), {0, 1, 400'000});
  EXPECT_THAT(SentByPort(0), ElementsAre(Pair(::testing::_, 400'000)));
}

TEST_F(Stripes, EachArrivesByItsOwnPortThoughTheSpineJoinsBothTors) {
  ns3::FabricTopology topology = Hosts(2);
  const std::uint32_t spine = topology.AddNode(FabricNodeKind::Switch);
  for (const std::uint32_t host : {0U, 0U, 1U, 1U}) {
    const std::uint32_t tor = topology.AddNode(FabricNodeKind::Switch);
    Join(topology, host, tor);
    Join(topology, tor, spine);
  }
  Install(topology);
  RecordFrames();
  // Sixteen hashes would not all choose well by chance.
  for (std::uint32_t connection = 1; connection <= 16; ++connection) {
    Send({.source = 0, .destination = 1, .bytes = 200'000, .connection = connection},
         connection * kMillisecond);
  }
  FabricHarness::Run();
  ASSERT_EQ(completed.size(), 16);
  for (const FlowEnd& end : completed)
    EXPECT_EQ(end.timePs - end.startPs, 103 * 100 * kNanosecond + 4 * kMicrosecond);
}

TEST_F(Stripes, ADeadPlaneLeavesItsShareToTheOthers) {
  Install(Planes(2, {100, 100, 100}));
  RecordFrames();
  fabric->SetNodeUp(3, false);
  After(kMicrosecond, [this] { Send({0, 1, 400'000}); });
  FabricHarness::Run();
  EXPECT_THAT(SentByPort(0), ElementsAre(Pair(1, 200'000), Pair(3, 200'000)));
  EXPECT_EQ(completed.size(), 1);
}

TEST_F(Stripes, AFlowToAnNvSwitchReachesAllOfThemByTheirRates) {
  Set({{"NvlinkNative", "true"}});
  Carry(Planes(2, {1000, 800, 800, 1000}, FabricNodeKind::NvSwitch),
        {.source = 0, .destination = 2, .bytes = 3'600'000, .connection = 1});
  EXPECT_THAT(SentByPort(0),
              ElementsAre(Pair(1, AboutBytes(1'000'000)), Pair(2, AboutBytes(800'000)),
                          Pair(3, AboutBytes(800'000)), Pair(4, AboutBytes(1'000'000))));
  EXPECT_EQ(completed.size(), 1);
}

}  // namespace
}  // namespace railyard::testing
