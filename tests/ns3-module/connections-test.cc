#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <gtest/gtest.h>

#include "ns3/boolean.h"

#include "random-fabric.h"

namespace railyard::testing {
namespace {

class Connections : public ::testing::Test, public FabricHarness {
 protected:
  using FabricHarness::Run;

  /// A packet of 1000 + 250 bytes lasts 100 ns at 100 Gbit/s.
  static constexpr Picoseconds kPacket = 100 * kNanosecond;

  Connections() { Set({{"HeaderBytes", "250"}, {"HasWin", "false"}}); }

  static ns3::FabricFlow Message(std::uint64_t bytes, std::uint32_t connection = 1) {
    return {.source = 0, .destination = 1, .bytes = bytes, .connection = connection};
  }

  std::size_t AcksFrom(std::uint32_t node) const {
    return FramesAt(node, ns3::FabricFrameEvent::Transmit, ns3::FabricFrameKind::Ack).size();
  }
};

TEST_F(Connections, MessagesFollowOneAnotherAndCompleteOnArrival) {
  Install(Star(2));
  std::vector<Picoseconds> sentAt;
  On<const ns3::FabricFlowRecord&>("FlowSent", [&](const auto&) { sentAt.push_back(Now()); });
  for (const std::uint64_t bytes : {10'000U, 2'375U, 5'000U}) Send(Message(bytes));
  Run();
  // The short packet lasts half as long, and waits at the switch for the one before it.
  EXPECT_EQ(sentAt, (std::vector{10 * kPacket, 25 * kPacket / 2, 35 * kPacket / 2}));
  ASSERT_EQ(completed.size(), 3);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(completed[i].timePs, sentAt[i] + kPacket + 2 * kMicrosecond);
    EXPECT_EQ(completed[i].sourcePort, completed[0].sourcePort);
  }
  EXPECT_EQ(Counters().bytesDelivered, 17'375);
}

TEST_F(Connections, SourcePortsFollowFromIdentityAndNotFromUse) {
  Install(Star(2));
  for (const std::uint32_t connection : {1U, 2U}) Send(Message(1000, connection));
  Send(Message(1000, 0), 10 * kMicrosecond);
  Send(Message(1000, 2), 20 * kMicrosecond);
  Send(Message(1000, 1), 30 * kMicrosecond);
  Run();
  ASSERT_EQ(completed.size(), 5);
  EXPECT_NE(completed[0].sourcePort, completed[1].sourcePort);
  EXPECT_EQ(completed[2].sourcePort, 10'000);
  EXPECT_EQ(completed[3].sourcePort, completed[1].sourcePort);
  EXPECT_EQ(completed[4].sourcePort, completed[0].sourcePort);
  EXPECT_EQ(completed[4].timePs, completed[0].timePs + 30 * kMicrosecond);
}

TEST_F(Connections, MessagesAlternateAmongQueuePairs) {
  Set({{"QpsPerConnection", "2"}});
  Install(Star(2));
  for (Picoseconds i = 0; i < 4; ++i) Send(Message(4000), i * 10 * kMicrosecond);
  Run();
  ASSERT_EQ(completed.size(), 4);
  EXPECT_NE(completed[0].sourcePort, completed[1].sourcePort);
  EXPECT_EQ(completed[2].sourcePort, completed[0].sourcePort);
  EXPECT_EQ(completed[3].sourcePort, completed[1].sourcePort);
}

TEST_F(Connections, ASplitMessageUsesEveryQueuePair) {
  Set({{"QpsPerConnection", "3"}, {"SplitDataOnQps", "true"}});
  Install(Star(2));
  RecordFrames();
  Send(Message(6000));
  Run();
  std::map<std::uint16_t, std::uint32_t> bytesByPort;
  for (const auto& frame : FramesAt(1, ns3::FabricFrameEvent::Receive, ns3::FabricFrameKind::Data))
    bytesByPort[frame.sourcePort] += frame.payloadBytes;
  EXPECT_EQ(bytesByPort.size(), 3);
  for (const auto& [port, bytes] : bytesByPort) EXPECT_EQ(bytes, 2000);
  ASSERT_EQ(completed.size(), 1);
  EXPECT_EQ(completed[0].timePs, 7 * kPacket + 2 * kMicrosecond);
}

TEST_F(Connections, ARateLimitPacesTheDataAndFlagsAreNotCounted) {
  Install(Star(2));
  ns3::FabricFlow flow = Message(50'000);
  flow.flagBytes = 50'000;
  Send(flow);
  flow.rateLimitBps = 10 * kGbps;
  Send(flow, kMillisecond);
  Send(flow, kMillisecond);
  Run();
  ASSERT_EQ(completed.size(), 3);
  const Picoseconds way = kPacket + 2 * kMicrosecond;
  EXPECT_EQ(completed[0].timePs, 100 * kPacket + way);
  EXPECT_EQ(completed[1].timePs, kMillisecond + 40 * kMicrosecond + way);
  EXPECT_EQ(completed[2].timePs, kMillisecond + 80 * kMicrosecond + way);
  EXPECT_EQ(Counters().bytesSent, 150'000);
  EXPECT_EQ(Counters().bytesDelivered, 150'000);
}

TEST_F(Connections, LimitedMessagesThatShareAPortEachGetTheirRate) {
  Install(Star(2));
  for (std::uint32_t connection = 1; connection <= 7; ++connection) {
    ns3::FabricFlow flow = Message(1'000'000, connection);
    flow.rateLimitBps = (7 + connection) * kGbps;  // 96% of the link, with headers
    Send(flow);
  }
  Run();
  for (const FlowEnd& end : completed) {
    const double expected = 8e18 / static_cast<double>(end.flow.rateLimitBps);
    EXPECT_NEAR(static_cast<double>(end.timePs), expected, 0.01 * expected);
  }
}

TEST_F(Connections, ASlowedConnectionStaysSlowAfterARest) {
  helper.SetEcnThresholds(ns3::DataRate(100 * kGbps), {5'000, 20'000, 1});
  SetCongestionControl("ns3::FabricDcqcn", {{"RpTimer", "1s"}});
  Install(Star(3));
  Send(Message(200'000));
  Send({.source = 2, .destination = 1, .bytes = 200'000});
  Send(Message(100'000), 700 * kMicrosecond);
  Send(Message(100'000, 2), 100 * kMillisecond);
  After(699 * kMicrosecond, [&] { EXPECT_TRUE(fabric->GetActiveFlows().empty()); });
  Run();
  ASSERT_EQ(completed.size(), 4);
  const FlowEnd& slowed = completed[2];
  EXPECT_EQ(slowed.cnps, 0);
  ASSERT_LE(slowed.rateBps, 60 * kGbps);
  const double paced = 99 * 1250 * 8e12 / static_cast<double>(slowed.rateBps);
  EXPECT_NEAR(static_cast<double>(slowed.timePs - slowed.startPs),
              paced + 2 * (kPacket + kMicrosecond), 100);
  EXPECT_EQ(completed[3].timePs - completed[3].startPs, 101 * kPacket + 2 * kMicrosecond);
}

TEST_F(Connections, CoalescedAcksDoNotStarveAWindow) {
  Set({{"AckEvery", "8"}, {"HasWin", "true"}, {"HeaderBytes", "0"}});
  Install(Star(2));
  RecordFrames();
  Send(Message(1'003'000));
  Run();
  EXPECT_LT(AcksFrom(1), 1003 / 3);
  EXPECT_GE(AcksFrom(1), 126);
  constexpr Picoseconds kAtLineRate = 1004 * 80 * kNanosecond + 2 * kMicrosecond;
  EXPECT_LT(completed.at(0).timePs, kAtLineRate + kAtLineRate / 200);
}

TEST_F(Connections, EveryNthPacketTheLastAndEveryMarkedOneAreAcknowledged) {
  Set({{"AckEvery", "8"}});
  SetCongestionControl("ns3::FabricNone");
  helper.SetEcnThresholds(ns3::DataRate(100 * kGbps), {5'000, 5'000, 1});
  Install(Star(3));
  RecordFrames();
  Send(Message(83'000));
  Run();
  EXPECT_EQ(AcksFrom(1), 11);
  Send(Message(80'000));
  Send({.source = 2, .destination = 1, .bytes = 80'000});
  Run();
  EXPECT_GT(Counters().ecnMarks, 100);
  EXPECT_EQ(Counters().cnps, Counters().ecnMarks);
}

TEST_F(Connections, SwitchesAreEndsOfFlows) {
  Install(LeafSpine(2, 2, 2));
  const std::vector<std::tuple<std::uint32_t, std::uint32_t, Picoseconds>> ways{
      {0, 4, 1}, {4, 1, 1}, {4, 5, 2}, {0, 5, 3}, {5, 0, 3}, {6, 3, 2}};
  for (const auto& [source, destination, links] : ways) {
    const Picoseconds start = Now();
    Send({.source = source, .destination = destination, .bytes = 10'000, .connection = 1});
    Run();
    ASSERT_FALSE(completed.empty());
    EXPECT_EQ(completed.back().timePs - start, 9 * kPacket + links * (kPacket + kMicrosecond));
  }
}

TEST(RandomConnections, DeliverEveryMessageOnceAndInOrderDespiteLossAndFaults) {
  ns3::FabricCounters seen;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    FabricHarness run;
    ns3::FabricTopology topology = RandomTopology(dice);
    for (ns3::FabricLink& link : topology.links) link.lossProbability = dice.OneIn(8) ? 0.02 : 0;
    ChooseRandomTransport(dice, run);
    const bool alternates = ChooseRandomLinkLayer(dice, run);
    run.Install(topology);
    ns3::BooleanValue isStriped;
    run.fabric->GetAttribute("MergePorts", isStriped);
    const std::size_t link = dice.Below(topology.links.size());
    FabricHarness::After(10 * kMicrosecond, [&] { run.fabric->SetLinkUp(link, false); });
    FabricHarness::After(60 * kMicrosecond, [&] { run.fabric->SetLinkUp(link, true); });

    std::vector<ns3::FabricFlow> flows = RandomFlows(dice, topology, 30, 60'000);
    std::uint64_t bytes = 0;
    Picoseconds start = 0;
    for (ns3::FabricFlow& flow : flows) {
      MakeRandomMessage(dice, flow);
      bytes += flow.bytes;
      run.Send(flow, start += dice.Pick<Picoseconds>({0, 0, kMicrosecond, 9 * kMicrosecond}));
    }
    FabricHarness::Run();

    ASSERT_EQ(run.completed.size(), flows.size());
    std::set<std::uint64_t> tags;
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint64_t> lastTags;
    for (const FlowEnd& end : run.completed) {
      const ns3::FabricFlow& flow = end.flow;
      EXPECT_TRUE(tags.insert(flow.tag).second);
      EXPECT_EQ(end.ackedBytes, flow.bytes);
      if (flow.connection == 0 || alternates || isStriped.Get()) continue;
      EXPECT_LE(std::exchange(lastTags[{flow.source, flow.destination, flow.connection}], flow.tag),
                flow.tag);
    }
    EXPECT_EQ(run.Counters().bytesSent, bytes);
    EXPECT_EQ(run.Counters().bytesDelivered, bytes);
    seen.timeouts += run.Counters().timeouts;
    seen.bytesRetransmitted += run.Counters().bytesRetransmitted;
    seen.cnps += run.Counters().cnps;
  }
  EXPECT_GT(std::min({seen.timeouts, seen.bytesRetransmitted, seen.cnps}), 100);
}

}  // namespace
}  // namespace railyard::testing
