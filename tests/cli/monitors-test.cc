#include <cstring>
#include <fstream>
#include <iterator>
#include <set>

#include "flows-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A record of the peers' trace, as their reader declares it.
struct PeerTraceRecord {
  std::uint64_t timeNs;
  std::uint16_t node;
  std::uint8_t port, queue;
  std::uint32_t queueBytes, sourceAddress, destinationAddress;
  std::uint16_t size;
  std::uint8_t protocol, event, ecn, nodeType;
  alignas(8) std::uint16_t sourcePort;
  std::uint16_t destinationPort;
  std::uint32_t sequence;
  std::uint64_t timestamp;
  std::uint16_t priority, payload;
};

class MonitorFiles : public FlowsFixture {
 protected:
  static constexpr const char* kTwoFlows = "railyard flows -n star -f two -o out ";

  std::string Bytes(const std::string& name) const {
    std::ifstream file(m_folder.Path() / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::set<double> Distinct(const std::string& name, const std::string& column) const {
    std::set<double> values;
    for (const NumberRow& row : Rows(name)) values.insert(row.at(column));
    return values;
  }

  /// The records that follow the header of `star`'s six ports.
  std::vector<PeerTraceRecord> TraceOfStar() const {
    const std::string bytes = Bytes("out/trace.tr").substr(4 + 6 * 11 + 4);
    EXPECT_EQ(bytes.size() % sizeof(PeerTraceRecord), 0);
    std::vector<PeerTraceRecord> records(bytes.size() / sizeof(PeerTraceRecord));
    std::memcpy(records.data(), bytes.data(), records.size() * sizeof(PeerTraceRecord));
    return records;
  }
};

TEST_F(MonitorFiles, ChangeNoResult) {
  const std::string everything =
      " -o on --monitor --pcap 0-8 --set ENABLE_TRACE=1 --set QP_MON_INTERVAL=0.7 --set "
      "QLEN_MON_INTERVAL=0.3 --set QLEN_MON_FILE=qlen";
  for (const std::string command : {"railyard run -w job.txt -n net",
                                    "railyard flows -n net --incast 7 --incast-size 600kB --set "
                                    "ERROR_RATE_PER_LINK=0.001 --set RP_TIMER=5",
                                    "railyard flows -n net -f two --set ENGINE=default"}) {
    SCOPED_TRACE(command);
    Succeed(command + " -o off --set FCT_OUTPUT_FILE=off/fct.txt");
    Succeed(command + everything + " --set FCT_OUTPUT_FILE=on/fct.txt");
    EXPECT_EQ(Summary("on")["result"], Summary("off")["result"]);
    EXPECT_EQ(Summary("on")["network"], Summary("off")["network"]);
    EXPECT_EQ(Contents("on/fct.txt"), Contents("off/fct.txt"));
    EXPECT_EQ(Contents("on/links.csv"), Contents("off/links.csv"));
    EXPECT_GT(Rows("on/rates.csv").size(), 10);
  }
}

TEST_F(MonitorFiles, AreOffForAWorkloadWhateverTheConfNames) {
  m_folder.Write("conf", "ENABLE_TRACE 1\nTRACE_OUTPUT_FILE t\nQLEN_MON_FILE q\nBW_MON_FILE b\n");
  Succeed("railyard run -w job.txt -n net -c conf -o out");
  EXPECT_THAT(List(), ElementsAre("conf", "job.txt", "net", "out", "star", "two"));
}

TEST_F(MonitorFiles, ThroughputAddsUpToEachLinksBytes) {
  Succeed(kTwoFlows + std::string("--monitor --set BW_MON_FILE=bw --set BW_MON_INTERVAL=7"));
  std::map<std::pair<double, double>, double> bytes;
  double busiest = 0;
  for (const NumberRow& row : Rows("out/throughput.csv")) {
    bytes[{row.at("node"), row.at("peer")}] += row.at("bytes");
    busiest = std::max(busiest, row.at("gbps"));
  }
  double total = 0;
  for (const NumberRow& link : Rows("out/links.csv")) {
    EXPECT_EQ((bytes[{link.at("from"), link.at("to")}]), link.at("bytes"));
    total += link.at("bytes");
  }
  EXPECT_NEAR(busiest, 100, 1.5);
  EXPECT_EQ(Lines("bw").at(0), "time, node_id, port_id, bandwidth");
  for (const NumberRow& row : Rows("bw")) total -= row.at("bandwidth") * 7000 / 8;
  EXPECT_NEAR(total, 0, 1);
}

TEST_F(MonitorFiles, GoOnAfterAnOutage) {
  m_folder.Write("faults", "2000020 link-down 2 3\n2050000 link-up 2 3\n");
  Succeed(kTwoFlows + std::string("--monitor --set FAULT_FILE=faults"));
  double bytes = 0;
  for (const NumberRow& row : Rows("out/throughput.csv")) bytes += row.at("bytes");
  for (const NumberRow& link : Rows("out/links.csv")) bytes -= link.at("bytes");
  EXPECT_EQ(bytes, 0);
  EXPECT_GT(Rows("out/rates.csv").back().at("time_us"), 2'050'000);
}

TEST_F(MonitorFiles, ShowAQueueGrowAtTheSurplusRate) {
  m_folder.Write("conf", "CC_MODE 0\nHAS_WIN 0\nQLEN_MON_FILE qlen\nQLEN_MON_INTERVAL 20\n");
  Succeed(kTwoFlows + std::string("--monitor -c conf"));
  const std::vector<NumberRow> rows = Rows("out/queues.csv");
  // Two senders fill one port at 100 Gbit/s, from when their first packets have crossed a link.
  EXPECT_EQ(rows.at(1).at("time_us"), 2e6 + 40);
  EXPECT_NEAR(rows.at(1).at("bytes"), 39 * 12'500, 2100);
  EXPECT_EQ(rows.at(1).at("peer"), 2);
  EXPECT_EQ(rows.back().at("bytes"), 0);
  EXPECT_EQ(Lines("qlen").size(), 1 + 8 * rows.size());
  EXPECT_EQ(Lines("qlen").at(0), "time, sw_id, port_id, q_id, q_len, port_len");
  EXPECT_EQ(Lines("qlen").at(12),
            fmt::format("2000040000, 3, 3, 3, {0:.0f}, {0:.0f}", rows.at(1).at("bytes")));
}

TEST_F(MonitorFiles, HistogramCountsEverySampleOfATriangularQueue) {
  Succeed(kTwoFlows + std::string("--set CC_MODE=none --set HAS_WIN=0 --set QLEN_MON_FILE=qlen"));
  ASSERT_EQ(Lines("qlen").at(4), "time: 2100000000");
  Fields line = Fields::Of(Lines("qlen").at(7), {});
  EXPECT_EQ(line.Count("node"), 3);
  EXPECT_EQ(line.Count("port"), 3);
  EXPECT_NEAR(static_cast<double>(line.Left()), 1048, 3);
  const std::uint64_t empty = line.Count("count");
  std::uint64_t waiting = 0;
  while (!line.AtEnd()) waiting += line.Count("count");
  EXPECT_EQ(empty + waiting, 1'000'001);
  // The queue lasts for as long as the port takes over both flows, sampled every 100 ns.
  EXPECT_NEAR(static_cast<double>(waiting), 2 * 1'048'000 * 8 / 100e3 * 10, 5);
}

TEST_F(MonitorFiles, FollowEachFlowsRateAndCnps) {
  m_folder.Write("low",
                 "KMIN_MAP 1 100G 20\nKMAX_MAP 1 100G 40\nRATE_MON_FILE rate\nCNP_MON_FILE cnp\n");
  Succeed(kTwoFlows + std::string("--monitor -c low"));
  std::map<double, NumberRow> last;
  for (const NumberRow& row : Rows("out/rates.csv")) last[row.at("src")] = row;
  ASSERT_EQ(last.size(), 2);
  EXPECT_LT(last[0].at("rate_gbps"), 100);
  EXPECT_GT(last[0].at("acked_bytes"), 850'000);
  EXPECT_GT(last[0].at("cnps"), 0);
  EXPECT_LE(last[0].at("cnps") + last[1].at("cnps"), Summary("out")["network"]["cnps"]);
  EXPECT_EQ(Lines("rate").at(0), "time, src, dst, sport, dport, size, curr_rate");
  EXPECT_EQ(Lines("rate").at(1), "2000010000, 0, 2, 10000, 100, 1000001, 100000000000");
  EXPECT_THAT(Lines("rate").at(3), ::testing::Not(::testing::EndsWith(" 100000000000")));
  EXPECT_EQ(*Distinct("cnp", "cnp_number").rbegin(), *Distinct("out/rates.csv", "cnps").rbegin());
}

TEST_F(MonitorFiles, KeepToTheirNodesAndTimes) {
  Succeed(kTwoFlows + std::string("--monitor --set ENABLE_TRACE=1 --set MON_NODES=1,3 "
                                  "--set MON_START=2.00002s --set MON_END=2000045"));
  EXPECT_THAT(Distinct("out/throughput.csv", "node"), ElementsAre(1, 3));
  EXPECT_THAT(Distinct("out/throughput.csv", "time_us"), ElementsAre(2000030, 2000040));
  EXPECT_THAT(Distinct("out/queues.csv", "time_us"), ElementsAre(2000020, 2000030, 2000040));
  EXPECT_THAT(Distinct("out/rates.csv", "src"), ElementsAre(1));
  std::set<int> nodes;
  const std::vector<PeerTraceRecord> records = TraceOfStar();
  for (const PeerTraceRecord& record : records) nodes.insert(record.node);
  EXPECT_THAT(nodes, ElementsAre(1, 3));
  EXPECT_NEAR(static_cast<double>(records.front().timeNs), 2'000'020'050, 50);
  EXPECT_NEAR(static_cast<double>(records.back().timeNs), 2'000'044'950, 50);
}

TEST_F(MonitorFiles, TraceHasThePeersLayout) {
  Succeed(kTwoFlows + std::string("--model hpcc --set ENABLE_TRACE=1"));
  EXPECT_EQ(Bytes("out/trace.tr").substr(0, 15),
            std::string("\6\0\0\0\0\0\1\x00\xe8\x76\x48\x17\0\0\0", 15));
  std::map<std::uint32_t, std::uint64_t> received;
  std::uint64_t marks = 0;
  std::uint64_t acks = 0;
  for (const PeerTraceRecord& record : TraceOfStar()) {
    if (record.event != 0 || record.nodeType != 0) continue;
    acks += record.protocol == 0xfc && record.destinationPort == 10000 ? 1 : 0;
    if (record.protocol != 0x11) continue;
    EXPECT_EQ(record.sequence, received[record.sourceAddress]);
    EXPECT_EQ(record.size, record.payload + 48);
    received[record.sourceAddress] += record.payload;
    marks += record.ecn == 3 ? 1 : 0;
  }
  EXPECT_EQ(received, decltype(received)({{0x0b000001, 1'000'001}, {0x0b000101, 1'000'003}}));
  EXPECT_EQ(acks, 2002);
  EXPECT_EQ(Summary("out")["network"]["ecn_marks"], marks);
}

TEST_F(MonitorFiles, SayWhatTheyMissedOrCannotDo) {
  const std::string monitor = kTwoFlows + std::string("--monitor ");
  ExpectRefusal(monitor + "--set MON_NODES=2-4",
                "the node is '4', expected a whole number from 0 to 3");
  ExpectRefusal(monitor + "--set BW_MON_INTERVAL=0", "BW_MON_INTERVAL is too short");
  ExpectRefusal(monitor + "--set MON_START=5 --set MON_END=4", "MON_END is 4 us");
  ExpectRefusal(monitor + "--pcap 0-1",
                "'0-1' is no link, expected NODE-NODE; node 0 is linked to 3");
  EXPECT_THAT(Type(monitor + "--set MON_END=20000").err, HasSubstr("MON_END misses the run"));
  EXPECT_THAT(Type(monitor + "--set MON_LIMIT=5").err,
              HasSubstr("rates.csv stops after 5 lines; raise MON_LIMIT"));
  EXPECT_EQ(Lines("out/rates.csv").size(), 5);
}

TEST_F(MonitorFiles, TsharkDecodesAPcapAsRoceV2) {
  if (RunProcess({"/bin/sh", "-c", "command -v tshark"}).status != 0) {
    GTEST_SKIP() << "tshark is not installed";
  }
  Succeed(kTwoFlows +
          std::string("--pcap 0-3 --set BUFFER_SIZE=300kB --set ERROR_RATE_PER_LINK=0.002"));
  const ProcessResult tshark = RunProcess(
      {"/bin/sh", "-c",
       "tshark -r out/link-0-3.pcap -o ip.check_checksum:TRUE -T fields -E separator=, "
       "-e frame.time_epoch -e _ws.col.Protocol -e infiniband.bth.opcode "
       "-e infiniband.aeth.syndrome.opcode -e macc.opcode -e _ws.malformed -e _ws.expert"},
      {.cwd = m_folder.Path()});
  ASSERT_EQ(tshark.status, 0) << tshark.err;
  std::vector<std::string> lines = Split(tshark.out, '\n');
  lines.pop_back();
  // The second packet follows the first 1,048 bytes at 100 Gbit/s.
  EXPECT_THAT(lines.at(1), ::testing::StartsWith("2.000000083,"));
  EXPECT_TRUE(std::is_sorted(lines.begin(), lines.end(), [](const auto& a, const auto& b) {
    return std::stod(a) < std::stod(b);
  }));
  std::set<std::string> kinds;
  for (const std::string& line : lines) kinds.insert(line.substr(line.find(',') + 1));
  // PFC; ACK and NAK; the first, middle and last packets of a write. None has a fault.
  EXPECT_THAT(kinds, ElementsAre("MAC CTRL,,,0x0101,,", "RRoCE,17,0,,,", "RRoCE,17,3,,,",
                                 "RRoCE,6,,,,", "RRoCE,7,,,,", "RRoCE,8,,,,"));
}

}  // namespace
}  // namespace railyard::testing
