// The expected values are worked out by hand from the source of NCCL 2.30.7.

#include <gmock/gmock.h>

#include "astra/collectives/nccl/send-schedule.h"
#include "astra/collectives/nccl/tuner.h"
#include "nccl-setups.h"

namespace railyard::testing {
namespace {

/// A communicator with what it refers to.
struct Communicator {
  Communicator(const std::string& hardware, GroupLayout groupLayout,
               const std::vector<std::string>& assignments = {})
      : setup(SetupOf(hardware, assignments)), layout(std::move(groupLayout)) {}

  std::optional<NcclAlgorithm> AlgorithmFor(CollectiveKind kind, std::uint64_t mebibytes) const {
    const auto choice =
        Tune(comm, kind, mebibytes << 20U, setup.options.algorithms, setup.options.protocols);
    return choice ? std::optional(choice->algorithm) : std::nullopt;
  }

  NcclSetup setup;
  GroupLayout layout;
  NcclCommunicator comm{setup, layout};
};

TEST(NcclChannels, FollowTheNicsOfAServerAndTheirRate) {
  const auto channels = [](const std::string& hardware, std::uint32_t gpus, std::uint64_t gbps) {
    return Communicator(hardware, ServersOf(2, gpus, gbps)).comm.channels;
  };
  EXPECT_EQ(channels("a100", 8, 200), 16);
  EXPECT_EQ(channels("h100", 1, 200), 2);
  EXPECT_EQ(channels("h100", 1, 400), 4);
  EXPECT_EQ(channels("h100", 4, 400), 16);
  EXPECT_EQ(channels("h100", 8, 400), 16);
  EXPECT_EQ(channels("h100", 1, 800), 8);
  EXPECT_EQ(channels("b200", 1, 800), 8);
  EXPECT_EQ(channels("b200", 8, 800), 32);
  // Eight paths of 48 GB/s already fill a Hopper's NVLinks.
  EXPECT_EQ(channels("h100", 8, 800), 16);
}

TEST(NcclChannels, AreClampedToTheLimitsThatTheVariablesGive) {
  const auto channels = [](const std::vector<std::string>& assignments) {
    const Communicator group("h100", ServersOf(1, 8), assignments);
    return std::pair(group.comm.channels, group.comm.nvlsChannels);
  };
  using ::testing::Pair;
  EXPECT_THAT(channels({"NCCL_MIN_NCHANNELS=0", "NCCL_MAX_NCHANNELS=128"}), Pair(24, 16));
  EXPECT_THAT(channels({"NCCL_MAX_NCHANNELS=0"}), Pair(1, 16));
  EXPECT_THAT(channels({"NCCL_MIN_NRINGS=100"}), Pair(64, 16));
  EXPECT_THAT(channels({"NCCL_MAX_NRINGS=2", "NCCL_MAX_NCHANNELS=6"}), Pair(6, 16));
  EXPECT_THAT(channels({"NCCL_MAX_CTAS=6"}), Pair(6, 6));
  EXPECT_THAT(channels({"NCCL_MIN_CTAS=28", "NCCL_NVLS_NCHANNELS=8"}), Pair(28, 28));
}

TEST(NcclChannels, EachGet32KibOfTraffic) {
  const Communicator group("h100", ServersOf(1, 8));
  const auto channels = [&](CollectiveKind kind) {
    return group.comm.ChannelsFor({kind, 96 << 10}, NcclAlgorithm::Ring, Protocol::Ll128);
  };
  EXPECT_EQ(channels(CollectiveKind::AllReduce), 6);
  EXPECT_EQ(channels(CollectiveKind::AllGather), 3);
}

TEST(NcclChannels, OfASendFollowItsNicAndHalveInLargeGroups) {
  const auto perPeer = [](const GroupLayout& layout) {
    return Communicator("b200", layout).comm.sends.channelsPerPeer;
  };
  for (const auto& [gbps, channels] : {std::pair(100U, 1), {200U, 2}, {400U, 4}, {800U, 8}}) {
    EXPECT_EQ(perPeer(ServersOf(2, 1, gbps)), channels) << gbps;
  }
  for (const auto& [servers, channels] : {std::pair(2U, 4), {4U, 4}, {5U, 2}, {8U, 2}, {9U, 1}}) {
    EXPECT_EQ(perPeer(ServersOf(servers, 8)), channels) << servers;
  }
}

TEST(NcclSends, HaveTwiceTheChunkOnBlackwellsInTrays) {
  EXPECT_EQ(Communicator("gb200", RacksOf(2, 8)).comm.sends.chunkBytes, 256 << 10);
  EXPECT_EQ(Communicator("b200", ServersOf(2, 8)).comm.sends.chunkBytes, 128 << 10);
  EXPECT_EQ(Communicator("gb200", RacksOf(1, 8)).comm.sends.chunkBytes, 512 << 10);
}

TEST(NcclSends, VisitTheServersInTriangularSteps) {
  const SendSchedule schedule(ServersOf(7, 2));
  std::vector<std::uint32_t> receivers;
  for (std::uint32_t round = 0; round < 14; ++round) {
    receivers.push_back(schedule.ReceiverOf(1, round));
  }
  // Modulo 8 the steps are 0, 1, 3, 6, 2, 7, 5 and 4, and there is no server 7.
  EXPECT_THAT(receivers, ::testing::ElementsAre(1, 0, 3, 2, 7, 6, 13, 12, 5, 4, 11, 10, 9, 8));
}

TEST(NcclNvls, IsTunedByGpuNicAndServers) {
  // The channels, and the chunks of NVLS and of its tree in KiB.
  using Tuning = std::array<std::uint64_t, 3>;
  const auto tuning = [](const std::string& hardware, const GroupLayout& layout) {
    const Communicator group(hardware, layout);
    return Tuning{group.comm.nvlsChannels, group.comm.nvlsChunkBytes >> 10U,
                  group.comm.nvlsTreeChunkBytes >> 10U};
  };
  EXPECT_EQ(tuning("h100", ServersOf(2, 2)), (Tuning{16, 128, 128}));
  EXPECT_EQ(tuning("h100", ServersOf(4, 8)), (Tuning{16, 128, 64}));
  EXPECT_EQ(tuning("b200", ServersOf(2, 8)), (Tuning{32, 128, 64}));
  EXPECT_EQ(tuning("b200", ServersOf(2, 8, 800)), (Tuning{32, 128, 128}));
  EXPECT_EQ(tuning("b200", ServersOf(2, 4, 800)), (Tuning{32, 256, 256}));
  EXPECT_EQ(tuning("b200", ServersOf(3, 8, 800)), (Tuning{24, 256, 256}));
  EXPECT_EQ(tuning("b200", ServersOf(3, 8, 200)), (Tuning{32, 128, 128}));
  EXPECT_EQ(tuning("gb200", RacksOf(2, 72)), (Tuning{32, 128, 64}));
  EXPECT_EQ(tuning("gb200", RacksOf(3, 72)), (Tuning{24, 128, 128}));
}

TEST(NcclTuner, ExpectsLessOfATreeWithOneGpuAServer) {
  const auto algorithm = [](std::uint32_t servers, std::uint64_t mebibytes) {
    return Communicator("h100", ServersOf(servers, 1))
        .AlgorithmFor(CollectiveKind::AllReduce, mebibytes);
  };
  EXPECT_EQ(algorithm(32, 8), NcclAlgorithm::Tree);
  EXPECT_EQ(algorithm(32, 32), NcclAlgorithm::Ring);
  EXPECT_EQ(algorithm(64, 128), NcclAlgorithm::Ring);
  EXPECT_EQ(algorithm(128, 256), NcclAlgorithm::Ring);
}

TEST(NcclTuner, OffersCollNetForSharesTooButNotOnLargeServers) {
  using enum CollectiveKind;
  const auto runs = [](const std::string& name, CollectiveKind kind, std::uint32_t gpus) {
    return Communicator("h100", ServersOf(2, gpus), {"NCCL_COLLNET_ENABLE=1", "NCCL_ALGO=" + name})
        .AlgorithmFor(kind, 64)
        .has_value();
  };
  EXPECT_TRUE(runs("CollnetDirect", AllGather, 8));
  EXPECT_TRUE(runs("NVLS", ReduceScatter, 8));
  EXPECT_FALSE(runs("CollnetChain", AllGather, 8));
  EXPECT_FALSE(runs("CollnetChain", AllReduce, 16));
  EXPECT_FALSE(runs("CollnetDirect", AllReduce, 16));
  EXPECT_TRUE(runs("NVLS", AllReduce, 16));
}

}  // namespace
}  // namespace railyard::testing
