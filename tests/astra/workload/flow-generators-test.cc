#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "astra/workload/flows/flow-generators.h"
#include "tests/support/files.h"

namespace railyard {
namespace {

using testing::Rejects;

constexpr std::uint64_t kHostBps = 100'000'000'000;

FlowSizes SizesOf(const std::string& text) {
  TextReader reader("cdf", text);
  return FlowSizes(reader);
}

/// Hosts at the even nodes, from 2 s on.
TrafficFrame FrameOf(std::uint32_t hosts, Picoseconds duration, std::uint64_t seed = 1) {
  TrafficFrame frame{.start = 2 * kSecond, .duration = duration, .seed = seed};
  for (std::uint32_t i = 0; i < hosts; ++i) frame.hosts.push_back({2 * i, kHostBps});
  return frame;
}

std::vector<Flow> AllOf(const FlowStream& stream) {
  std::vector<Flow> flows;
  for (FlowStream rest = stream; const std::optional<Flow> flow = rest();) flows.push_back(*flow);
  return flows;
}

bool AreInOrder(const std::vector<Flow>& flows) {
  return std::is_sorted(flows.begin(), flows.end(),
                        [](const Flow& a, const Flow& b) { return a.start < b.start; });
}

void ExpectMeanIsThatOfQuantiles(const std::filesystem::path& path) {
  TextReader reader(path);
  const FlowSizes sizes(reader);
  constexpr int kSteps = 200'000;
  double sum = 0;
  for (int i = 0; i < kSteps; ++i) sum += static_cast<double>(sizes.Quantile((i + 0.5) / kSteps));
  EXPECT_NEAR(sum / kSteps / sizes.MeanBytes(), 1, 0.02) << path;
}

TEST(FlowSizes, InterpolatesPercentsAndFractionsAlike) {
  for (const char* text : {"0 0\n100 50\n1100 100\n", "0 0\n100 0.5\n1.1kB 1.0"}) {
    const FlowSizes sizes = SizesOf(text);
    EXPECT_DOUBLE_EQ(sizes.MeanBytes(), 325);
    EXPECT_EQ(sizes.Quantile(0), 1);
    EXPECT_EQ(sizes.Quantile(0.25), 50);
    EXPECT_EQ(sizes.Quantile(0.75), 600);
  }
  EXPECT_EQ(SizesOf("500 40\n700 100").Quantile(0.39), 500);
  EXPECT_EQ(SizesOf("500 100").MeanBytes(), 500);
}

TEST(FlowSizes, RefusesWhatIsNoDistribution) {
  EXPECT_THAT([] { SizesOf("0 0\n9 50\n8 100"); }, Rejects("cdf:3: this point is below"));
  EXPECT_THAT([] { SizesOf("0 0\n9 50\n10 40"); }, Rejects("cdf:3: this point is below"));
  EXPECT_THAT([] { SizesOf("0 0\n9 97\n"); }, Rejects("cdf:2: the last share is 97"));
  EXPECT_THAT([] { SizesOf("6 1 0.15"); }, Rejects("cdf:1: unexpected '0.15'"));
  EXPECT_THAT([] { SizesOf("0 100"); }, Rejects("the mean size is below one byte"));
  EXPECT_THAT([] { SizesOf(""); }, Rejects("a flow size"));
}

TEST(FlowSizes, ReadsTheBundledOnes) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(testing::SourcePath("configs/flow-sizes"))) {
    ExpectMeanIsThatOfQuantiles(file);
    ++count;
  }
  EXPECT_GE(count, 3);
}

TEST(FlowSizes, ReadsThoseOfTheHpccSimulator) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  for (const std::string name :
       {"WebSearch_distribution", "FbHdp_distribution", "AliStorage2019", "GoogleRPC2008"}) {
    ExpectMeanIsThatOfQuantiles(testing::ReferencePath("hpcc/" + name + ".txt"));
  }
}

TEST(PoissonFlows, LoadEachHostByItsRateWithExponentialGaps) {
  TrafficFrame frame = FrameOf(3, 20 * kMillisecond);
  frame.hosts[2].rateBps *= 2;
  const std::vector<Flow> flows = AllOf(PoissonFlows(frame, SizesOf("0 0\n20000 1"), 0.4));
  std::map<std::uint32_t, double> sent;
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  double longGaps = 0;
  Picoseconds previous = frame.start;
  for (const Flow& flow : flows) {
    sent[flow.source] += static_cast<double>(flow.bytes);
    pairs.emplace(flow.source, flow.destination);
    // 10 kB at 40% of 400 Gbit/s take 500 ns.
    longGaps += flow.start - std::exchange(previous, flow.start) > 500 * kNanosecond ? 1 : 0;
  }
  EXPECT_NEAR(sent[0], 100e6, 4e6);
  EXPECT_NEAR(sent[2], 100e6, 4e6);
  EXPECT_NEAR(sent[4], 200e6, 6e6);
  EXPECT_EQ(pairs, decltype(pairs)({{0, 2}, {0, 4}, {2, 0}, {2, 4}, {4, 0}, {4, 2}}));
  EXPECT_NEAR(longGaps / static_cast<double>(flows.size()), std::exp(-1), 0.01);
  EXPECT_TRUE(AreInOrder(flows));
  EXPECT_GE(flows.front().start, frame.start);
  EXPECT_LT(flows.back().start, frame.start + frame.duration);
}

TEST(PoissonFlows, DependOnTheSeedAloneAndAreMadeOnDemand) {
  const auto firstOf = [](std::uint64_t seed) {
    return PoissonFlows(FrameOf(1000, kClockRange, seed), SizesOf("0 0\n20000 1"), 0.5)();
  };
  EXPECT_EQ(firstOf(1), firstOf(1));
  EXPECT_NE(firstOf(1), firstOf(2));
  EXPECT_NE(firstOf(1), firstOf(1 + (std::uint64_t{1} << 32U)));
}

TEST(IncastFlows, RepeatAtTheirLoadWithFreshHosts) {
  // 5 x 100 kB at 2% of 20 x 100 Gbit/s come every 100 us.
  const std::vector<Flow> flows =
      AllOf(IncastFlows(FrameOf(20, kMillisecond), {.senders = 5, .bytes = 100'000, .load = 0.02}));
  ASSERT_EQ(flows.size(), 50);
  std::map<Picoseconds, std::set<std::uint32_t>> hostsOfRound;
  std::set<std::uint32_t> receivers;
  for (const Flow& flow : flows) {
    hostsOfRound[flow.start].insert({flow.source, flow.destination});
    receivers.insert(flow.destination);
  }
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(hostsOfRound[2 * kSecond + round * 100 * kMicrosecond].size(), 6);
  }
  EXPECT_GT(receivers.size(), 4);
}

TEST(IncastFlows, HappenOnceWithoutALoad) {
  EXPECT_THAT(
      AllOf(IncastFlows(FrameOf(3, kSecond), {.senders = 2, .bytes = 7, .receiver = 2})),
      ::testing::UnorderedElementsAre(Flow{0, 2, 7, 2 * kSecond}, Flow{4, 2, 7, 2 * kSecond}));
}

TEST(PermutationFlows, HaveEachHostSendOnceAndReceiveOnce) {
  for (std::uint32_t hosts = 2; hosts < 40; ++hosts) {
    std::set<std::uint32_t> sources;
    std::set<std::uint32_t> destinations;
    for (const Flow& flow : AllOf(PermutationFlows(FrameOf(hosts, 0, hosts), 7))) {
      EXPECT_NE(flow.source, flow.destination);
      EXPECT_TRUE(sources.insert(flow.source).second);
      destinations.insert(flow.destination);
    }
    EXPECT_EQ(sources.size(), hosts);
    EXPECT_EQ(destinations, sources);
  }
}

TEST(MergeStreams, KeepsEveryFlowInOrder) {
  const TrafficFrame frame = FrameOf(8, kMillisecond);
  const FlowStream poisson = PoissonFlows(frame, SizesOf("50000 1"), 0.3);
  const FlowStream incast = IncastFlows(frame, {.senders = 4, .bytes = 9000, .load = 0.1});
  const FlowStream merged = MergeStreams({poisson, StreamOf({}), incast});
  EXPECT_TRUE(AreInOrder(AllOf(merged)));
  EXPECT_EQ(TotalsOf(merged).bytes, TotalsOf(poisson).bytes + TotalsOf(incast).bytes);
}

}  // namespace
}  // namespace railyard
