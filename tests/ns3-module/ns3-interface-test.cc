#include <stdexcept>

#include <gmock/gmock.h>

#include "ns3/config.h"
#include "ns3/ethernet-header.h"
#include "ns3/fabric-channel.h"
#include "ns3/fabric-net-device.h"
#include "ns3/node.h"
#include "ns3/packet.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include "fixture.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;

class Ns3Interface : public ::testing::Test, protected FabricHarness {
 protected:
  using Bytes = std::vector<std::uint8_t>;

  /// Collects what the Sniffer at a path of ns-3's configuration sees.
  void Sniff(const std::string& device) {
    ns3::Config::ConnectWithoutContext(device + "/$ns3::FabricNetDevice/Sniffer",
                                       ns3::MakeCallback(&Ns3Interface::Keep, this));
  }

  /// A big-endian field.
  static std::uint64_t Field(const Bytes& packet, std::size_t offset, std::size_t bytes) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes; ++i) value = value << 8U | packet.at(offset + i);
    return value;
  }

  std::vector<Bytes> m_packets;

 private:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the trace source's signature
  void Keep(ns3::Ptr<const ns3::Packet> packet) {
    packet->CopyData(m_packets.emplace_back(packet->GetSize()).data(), packet->GetSize());
  }
};

TEST_F(Ns3Interface, NodesDevicesAndChannelsMirrorTheTopology) {
  const ns3::FabricTopology topology = LeafSpine(2, 2, 2, {}, {400 * kGbps, 7});
  Install(topology);
  ASSERT_EQ(fabric->GetNodes().GetN(), 8U);
  EXPECT_EQ(fabric->GetNodes().Get(4)->GetNDevices(), 4U);
  EXPECT_EQ(fabric->GetDevice(4, 3)->GetChannel(), fabric->GetChannel(4));
  for (std::size_t i = 0; i < topology.links.size(); ++i) {
    const auto channel = fabric->GetChannel(i);
    EXPECT_EQ(channel->GetDevice(0)->GetNode(), fabric->GetNodes().Get(topology.links[i].a));
    EXPECT_EQ(channel->GetDevice(1)->GetNode(), fabric->GetNodes().Get(topology.links[i].b));
    ns3::DataRateValue rate;
    ns3::TimeValue delay;
    channel->GetAttribute("DataRate", rate);
    channel->GetAttribute("Delay", delay);
    EXPECT_EQ(rate.Get().GetBitRate(), topology.links[i].rateBps);
    EXPECT_EQ(delay.Get().GetTimeStep(), topology.links[i].delayPs);
  }
}

TEST_F(Ns3Interface, AttributesTakeNs3sDefaultsAndAreFixedOnceInstalled) {
  ns3::Config::SetDefault("ns3::Fabric::PacketPayloadSize", ns3::UintegerValue(4096));
  Set({{"HeaderBytes", "48"}});
  Install(Chain({{}}));
  ns3::Config::SetDefault("ns3::Fabric::PacketPayloadSize", ns3::UintegerValue(1000));
  EXPECT_FALSE(fabric->SetAttributeFailSafe("PacketPayloadSize", ns3::UintegerValue(64)));
  Send({0, 1, 8193});
  FabricHarness::Run();
  EXPECT_EQ(fabric->GetDevice(0, 1)->GetCounters().bytes, 8193U + 3 * 48);
  EXPECT_EQ(fabric->GetDevice(1, 1)->GetCounters().bytes, 3 * 60U);
}

TEST_F(Ns3Interface, ANewChannelRateAppliesFromTheNextFrame) {
  Install(Chain({{}}));
  Send({0, 1, 10'000});
  After(80 * 1052 * 4 - 1,
        [] { ns3::Config::Set("/ChannelList/0/DataRate", ns3::StringValue("25Gbps")); });
  FabricHarness::Run();
  EXPECT_EQ(completed.at(0).timePs, 80 * 1052 * 4 + 320 * (1052 * 6 + 60) + 2 * kMicrosecond);
}

TEST_F(Ns3Interface, FlowSentFiresWhenTheLastBitHasLeft) {
  Install(Star(2));
  std::vector<Picoseconds> times;
  On<const ns3::FabricFlowRecord&>("FlowSent", [&](const auto&) { times.push_back(Now()); });
  Send({0, 1, 2500}, 5);
  FabricHarness::Run();
  EXPECT_THAT(times, ElementsAre(5 + 80 * (2500 + 3 * 52)));
  EXPECT_EQ(completed.at(0).startPs, 5);
  // The base RTT, and 2,656 bytes in whole nanoseconds.
  EXPECT_EQ(completed.at(0).standalonePs, (4160 + 212) * kNanosecond);
}

TEST_F(Ns3Interface, RefusesWhatIsNotAFlowOrAPort) {
  Install(Star(2));
  for (const ns3::FabricFlow& flow :
       std::vector<ns3::FabricFlow>{{0, 0, 1}, {0, 1, 0}, {0, 3, 1}, {9, 1, 1}, {0, 1, 1, 0, 8}}) {
    EXPECT_THROW(Send(flow), std::invalid_argument);
  }
  EXPECT_THROW(Send({0, 1, 1}, -1), std::invalid_argument);
  EXPECT_THROW(fabric->GetDevice(0, 0), std::invalid_argument);
  EXPECT_THROW(fabric->GetDevice(0, 2), std::invalid_argument);
  EXPECT_THROW(fabric->GetChannel(0)->SetDataRate(ns3::DataRate(0)), std::invalid_argument);
  EXPECT_TRUE(fabric->IsIdle());
}

TEST_F(Ns3Interface, RefusesALinkThatCannotExist) {
  ns3::FabricTopology topology = Hosts(2);
  Join(topology, 0, 2);
  EXPECT_THAT([&] { Install(topology); }, Rejects("link 0-2"));
}

// Offsets: Ethernet 0, IPv4 14, UDP 34, InfiniBand's base transport header 42, and its
// extension 54.
TEST_F(Ns3Interface, TheSnifferSeesAnRdmaWriteInRoceV2) {
  Install(Star(2));
  Sniff("/NodeList/0/DeviceList/0");
  Send({0, 1, 2001});
  FabricHarness::Run();

  std::vector<std::uint64_t> opcodes;
  std::vector<std::uint64_t> packetNumbers;
  for (const Bytes& packet : m_packets) {
    EXPECT_EQ(Field(packet, 12, 2), 0x0800U);
    EXPECT_EQ(Field(packet, 16, 2), packet.size() - 14);
    EXPECT_EQ(Field(packet, 36, 2), 4791U);
    EXPECT_EQ(Field(packet, 38, 2), packet.size() - 34);
    std::uint64_t sum = 0;
    for (std::size_t word = 14; word < 34; word += 2) sum += Field(packet, word, 2);
    EXPECT_EQ(sum % 0xffff, 0U) << "the IPv4 checksum";
    opcodes.push_back(Field(packet, 42, 1));
    packetNumbers.push_back(Field(packet, 51, 3));
  }
  ASSERT_THAT(opcodes, ElementsAre(0x06, 0x07, 0x08, 0x11, 0x11, 0x11));
  EXPECT_THAT(packetNumbers, ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_EQ(m_packets[1].size(), 54U + 1000 + 4);
  EXPECT_EQ(Field(m_packets[0], 66, 4), 2001U);
  EXPECT_EQ(Field(m_packets[0], 26, 8), 0x0b000001'0b000101U);
  EXPECT_EQ(Field(m_packets[3], 26, 8), 0x0b000101'0b000001U);

  ns3::EthernetHeader ethernet;
  ns3::Create<ns3::Packet>(m_packets[0].data(), 14)->PeekHeader(ethernet);
  EXPECT_EQ(ns3::Address(ethernet.GetSource()), fabric->GetDevice(0, 1)->GetAddress());
  EXPECT_EQ(ns3::Address(ethernet.GetDestination()), fabric->GetDevice(2, 1)->GetAddress());
}

TEST_F(Ns3Interface, TheSnifferAndPfcReceivedSeeTheSamePauses) {
  Set({{"BufferBytes", "100000"}, {"HasWin", "false"}});
  Install(Chain({{}, {10 * kGbps}}));
  Sniff("/NodeList/0/DeviceList/0");
  std::vector<bool> reported;
  On<std::uint32_t, std::uint32_t, std::uint8_t, bool>(
      "PfcReceived",
      [&](std::uint32_t node, std::uint32_t port, std::uint8_t priority, bool pause) {
        EXPECT_THAT(std::tuple(node, port, priority), ::testing::FieldsAre(0, 1, 5));
        reported.push_back(pause);
      });
  Send({.source = 0, .destination = 1, .bytes = 100'000, .priority = 5});
  FabricHarness::Run();

  std::vector<bool> sniffed;
  for (const Bytes& packet : m_packets) {
    if (Field(packet, 12, 2) != 0x8808) continue;
    EXPECT_EQ(Field(packet, 0, 6), 0x0180c2000001U);
    EXPECT_EQ(Field(packet, 14, 4), 0x0101'0020U);  // a priority pause, of class 5
    sniffed.push_back(Field(packet, 18 + 2 * 5, 2) != 0);
  }
  ASSERT_GE(reported.size(), 2U);
  EXPECT_EQ(sniffed, reported);
}

}  // namespace
}  // namespace railyard::testing
