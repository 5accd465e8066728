#include <map>
#include <set>

#include <gmock/gmock.h>

#include "astra/collectives/collective-run.h"
#include "astra/collectives/nccl/forests.h"
#include "astra/collectives/nccl/nccl-selector.h"
#include "astra/simulation/settings/hardware-settings.h"
#include "nccl-setups.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

constexpr std::uint64_t kMebibyte = 1 << 20;

std::string_view ChoiceOf(const NcclSetup& setup, const GroupLayout& layout, CollectiveKind kind,
                          std::uint64_t bytes) {
  return NcclSelector(setup).Select({kind, bytes}, layout, false).algorithm.name;
}

/// Every chunk that can be sent, first come first served, if no rank from `absent` on ever enters.
std::vector<Chunk> ChunksOf(const NcclSetup& setup, const GroupLayout& layout,
                            const CollectiveRequest& request,
                            std::uint32_t absent = Forest::kNone) {
  const NcclSelector selector(setup);
  CollectiveRun run(selector.Select(request, layout, false).algorithm.plan(request, layout),
                    layout.Size());
  CollectiveOutcome outcome;
  for (std::uint32_t member = 0; member < std::min(layout.Size(), absent); ++member) {
    run.Enter(member, outcome);
  }
  for (std::size_t next = 0; next < outcome.toSend.size(); ++next) {
    const Chunk chunk = outcome.toSend[next];
    run.OnSent(chunk, outcome);
    run.OnDelivered(chunk, outcome);
  }
  EXPECT_EQ(run.IsOver(), absent >= layout.Size());
  return outcome.toSend;
}

TEST(NcclTuner, GoesFromLatencyToBandwidthWithSize) {
  using enum CollectiveKind;
  const NcclSetup h100 = SetupOf("h100");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(1, 8), AllReduce, 1024), "ring/LL");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(1, 8), AllReduce, 1024 * kMebibyte), "nvls/Simple");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(1, 8), AllGather, 1024 * kMebibyte), "ring/Simple");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(2, 8), AllReduce, 1024), "tree/LL");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(2, 8), AllReduce, kMebibyte), "tree/LL128");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(2, 8), AllReduce, 1024 * kMebibyte), "nvls_tree/Simple");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(64, 1), AllGather, kMebibyte), "pat/Simple");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(1, 8), AllToAll, 8 * 16 * 1024), "p2p/LL");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(1, 8), AllToAll, 8 * 17 * 1024), "p2p/Simple");
  EXPECT_EQ(ChoiceOf(h100, ServersOf(2, 8), AllToAll, 1024), "p2p/Simple");
  EXPECT_EQ(ChoiceOf(SetupOf("a100"), ServersOf(1, 8), AllReduce, 1024 * kMebibyte), "ring/Simple");
}

TEST(NcclTuner, ObeysTheUsualSpellingsOfTheVariables) {
  const auto choice = [](const std::vector<std::string>& assignments) {
    return ChoiceOf(SetupOf("h100", assignments), ServersOf(2, 8), CollectiveKind::AllReduce,
                    1024 * kMebibyte);
  };
  EXPECT_EQ(choice({"NCCL_ALGO=Ring"}), "ring/Simple");
  EXPECT_EQ(choice({"NCCL_ALGO=RING", "NCCL_PROTO=ll,ll128"}), "ring/LL128");
  EXPECT_EQ(choice({"NCCL_ALGO=^NVLSTree,Ring", "NCCL_PROTO=^LL128"}), "tree/Simple");
  EXPECT_EQ(choice({"NCCL_ALGO=ring;allreduce:tree", "NCCL_PROTO=LL"}), "tree/LL");
  EXPECT_EQ(choice({"NCCL_ALGO=broadcast:tree"}), "nvls_tree/Simple");
  EXPECT_EQ(choice({"NCCL_NVLS_ENABLE=0"}), "ring/Simple");
  EXPECT_THAT([&] { choice({"NCCL_ALGO=Rng"}); }, Rejects("NCCL_ALGO is 'Rng'"));
  EXPECT_THAT([&] { choice({"NCCL_PROTO=alreduce:LL"}); }, Rejects("the collective in NCCL_PROTO"));
  EXPECT_THAT([&] { choice({"NCCL_ALGO=allreduce:tree;ring"}); }, Rejects("'ring' after another"));
  EXPECT_THAT([&] { choice({"NCCL_BUFFSIZE=8"}); }, Rejects("expected 32768 to"));
}

TEST(NcclTuner, FallsBackOnTheRingAndSaysSo) {
  const NcclSelector selector(SetupOf("a100", {"NCCL_ALGO=NVLS", "NCCL_PROTO=LL128"}));
  const Selection selection =
      selector.Select({CollectiveKind::AllReduce, 8}, ServersOf(1, 8), true);
  EXPECT_EQ(selection.algorithm.name, "ring/LL128");
  EXPECT_THAT(std::string(selection.caveat), ::testing::HasSubstr("NCCL_ALGO"));
}

TEST(NcclRing, SendsEachByteOfTheClosedFormWithItsFlags) {
  const std::map<std::string, double> flagsOfProtocol = {
      {"LL", 1}, {"LL128", 8.0 / 120}, {"Simple", 0}};
  for (const auto& [protocol, flagShare] : flagsOfProtocol) {
    const NcclSetup setup = SetupOf("h100", {"NCCL_ALGO=Ring", "NCCL_PROTO=" + protocol});
    std::uint64_t bytes = 0;
    std::uint64_t flags = 0;
    std::set<std::uint32_t> channels;
    for (const Chunk& chunk :
         ChunksOf(setup, ServersOf(1, 8), {CollectiveKind::AllReduce, 16 * kMebibyte})) {
      bytes += chunk.bytes;
      flags += chunk.flagBytes;
      channels.insert(chunk.connection);
    }
    EXPECT_EQ(bytes, 2 * 7 * 16 * kMebibyte);
    EXPECT_NEAR(static_cast<double>(flags) / static_cast<double>(bytes), flagShare, 1e-3);
    EXPECT_EQ(channels.size(), 24);
  }
}

/// The bytes that leave each GPU for another server, and whether all kept to their rail.
std::pair<std::set<std::uint64_t>, bool> NicLoads(const std::vector<Chunk>& chunks) {
  std::map<std::uint32_t, std::uint64_t> bytesOfNic;
  bool keepsToRails = true;
  for (const Chunk& chunk : chunks) {
    if (chunk.sender / 8 == chunk.receiver / 8) continue;
    bytesOfNic[chunk.sender] += chunk.bytes;
    keepsToRails = keepsToRails && chunk.sender % 8 == chunk.receiver % 8;
  }
  std::set<std::uint64_t> loads;
  for (const auto& [nic, bytes] : bytesOfNic) loads.insert(bytes);
  return {loads, keepsToRails};
}

TEST(NcclRing, KeepsToItsRailsAndLoadsEveryNicAlike) {
  const CollectiveRequest request{CollectiveKind::AllGather, 24 * kMebibyte};
  const auto loads = [&](std::uint32_t servers, const std::string& assignment) {
    return NicLoads(ChunksOf(SetupOf("h100", {assignment}), ServersOf(servers, 8), request));
  };
  using Loads = std::set<std::uint64_t>;
  EXPECT_EQ(loads(2, "NCCL_PXN_DISABLE=1"), std::pair(Loads{request.bytes / 16 * 15 / 8}, true));
  // The hop that closes an odd number of servers changes rail in the fabric, with no relay.
  EXPECT_EQ(loads(3, "NCCL_PXN_DISABLE=0"), std::pair(Loads{request.bytes / 24 * 23 / 8}, false));
  EXPECT_EQ(loads(3, "NCCL_CROSS_NIC=0"), std::pair(Loads{request.bytes / 24 * 23 / 8}, true));
}

TEST(NcclRing, HasARelayOnlyWhereNoSwitchJoinsTheRails) {
  const auto relays = [](const GroupLayout& layout) {
    return std::ranges::count(
        ChunksOf(SetupOf("h100"), layout, {CollectiveKind::AllGather, 6 * kMebibyte}),
        ChunkAction::Relay, &Chunk::action);
  };
  const GroupLayout joined = ServersOf(3, 2);
  GroupLayout::Links railsOnly = joined.GetLinks();
  for (GroupLayout::Port& port : railsOnly.ports) port.network = port.rail;
  EXPECT_EQ(relays(joined), 0);
  EXPECT_GT(relays({{0, 0, 1, 1, 2, 2}, 1, railsOnly}), 0);
}

TEST(NcclSends, LeaveARackByTheNicsOfTheSendersOwnTray) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> nicsAndRails;
  for (const Chunk& chunk :
       ChunksOf(SetupOf("gb200"), RacksOf(2, 20), {CollectiveKind::Scatter, kMebibyte, 9})) {
    if (chunk.receiver >= 20) nicsAndRails.emplace(chunk.sender, chunk.receiver % 4);
  }
  using ::testing::Pair;
  EXPECT_THAT(nicsAndRails,
              ::testing::ElementsAre(Pair(8, 0), Pair(9, 1), Pair(10, 2), Pair(11, 3)));
}

TEST(NcclSends, ChangeRailOverNvlinkUnlessPxnIsOff) {
  const CollectiveRequest request{CollectiveKind::AllToAll, kMebibyte};
  const auto [loads, keepsToRails] = NicLoads(ChunksOf(SetupOf("h100"), ServersOf(2, 8), request));
  EXPECT_THAT(loads, ::testing::ElementsAre(kMebibyte / 2));
  EXPECT_TRUE(keepsToRails);
  EXPECT_FALSE(
      NicLoads(ChunksOf(SetupOf("h100", {"NCCL_PXN_DISABLE=1"}), ServersOf(2, 8), request)).second);
}

TEST(NcclBuffers, HoldEightSlotsInFrontOfAnAbsentRank) {
  const NcclSetup setup = SetupOf("h100", {"NCCL_PROTO=Simple", "NCCL_MAX_NCHANNELS=1"});
  std::map<std::uint32_t, std::uint64_t> bytesTo;
  for (const Chunk& chunk :
       ChunksOf(setup, ServersOf(4, 1), {CollectiveKind::Broadcast, 64 * kMebibyte}, 3)) {
    bytesTo[chunk.receiver] += chunk.bytes;
  }
  using ::testing::Pair;
  EXPECT_THAT(bytesTo, ::testing::ElementsAre(Pair(1, 8 * kMebibyte), Pair(2, 4 * kMebibyte)));
}

TEST(NcclTrees, AreLogarithmicAndLoadNoServerTwice) {
  for (std::uint32_t servers = 1; servers <= 70; ++servers) {
    std::vector<std::uint32_t> children(servers);
    for (std::uint32_t i = 0; i < 2 * servers; ++i) {
      std::uint32_t above = ParentInDoubleTree(i / 2, servers, i % 2);
      if (above != Forest::kNone) ++children.at(above);
      for (std::uint32_t reach = 1; above != Forest::kNone; reach *= 2) {
        ASSERT_LT(reach, servers);
        above = ParentInDoubleTree(above, servers, i % 2);
      }
    }
    // Two children, and with an odd count one more where a root meets an inner server.
    EXPECT_LE(*std::max_element(children.begin(), children.end()), 2 + servers % 2) << servers;
  }
}

TEST(NcclPlans, CountAHugeCollectiveWithoutMakingItsChunks) {
  const GroupLayout layout = ServersOf(512, 8);
  const CollectiveRequest request{CollectiveKind::AllReduce, 64ULL << 30};
  const NcclSelector selector(SetupOf("h100", {"NCCL_ALGO=Ring"}));
  const auto plan = selector.Select(request, layout, false).algorithm.plan(request, layout);
  EXPECT_EQ(plan->TotalBytes(), 2 * 4095 * request.bytes);
  EXPECT_EQ(plan->CountsOf(7).sends, 2 * 4095 * 16 * 2);
}

TEST(HardwareProfiles, SurviveWritingAndReading) {
  EXPECT_THAT(StockProfileNames(),
              ::testing::IsSupersetOf({"a100", "h100", "h200", "h800", "b200", "gb200", "gb300"}));
  for (const std::string& name : StockProfileNames()) {
    const HardwareProfile stock = SetupOf(name).hardware;
    Log log;
    TextReader reader("written", FormatHardwareProfile(stock, {{"HW_LAUNCH_US", "a 2nd fit"}}));
    const HardwareProfile read = ReadHardwareProfile(reader, log);
    EXPECT_EQ(read.generation, stock.generation);
    for (const HardwareConstant& constant : HardwareConstants()) {
      EXPECT_EQ(read.*constant.value, stock.*constant.value) << name << " " << constant.key;
    }
    EXPECT_THAT(log.Warnings(), ::testing::IsEmpty());
  }
}

TEST(HardwareProfiles, YieldToKeysAndRefuseWhatIsWrong) {
  EXPECT_EQ(SetupOf("h100", {"HW_LAUNCH_US=12.5"}).hardware.launchUs, 12.5);
  EXPECT_EQ(SetupOf("h100", {"HARDWARE=B200"}).hardware.name, "b200");
  EXPECT_THAT([] { SetupOf("h100", {"HARDWARE=h101"}); }, Rejects("a profile file or a100,"));
  EXPECT_THAT([] { SetupOf("h100", {"HW_LL_CHANNEL_GBS=0"}); },
              Rejects("HW_LL_CHANNEL_GBS is '0'"));
  const ScratchFolder folder;
  const std::string partial = "HARDWARE=" + folder.Write("mine", "HW_CHANNELS 8\n").string();
  EXPECT_THAT([&] { SetupOf("h100", {partial}); }, Rejects("mine: HW_GENERATION is missing"));
}

}  // namespace
}  // namespace railyard::testing
