#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

class NcclModel : public SimulationFixture {
 protected:
  NcclModel() { Succeed("railyard topo --ro -g 12 -gps 4 -nvbw 3600Gbps -psn 4 -o three"); }

  /// A column of the one row of a benchmark on `three`.
  std::string Bench(const std::string& flags, std::size_t column) const {
    Succeed("railyard bench -n three -o out " + flags);
    return Split(Lines("out/bench.csv").at(1), ',').at(column);
  }
  double TimeUs(const std::string& flags) const { return std::stod(Bench(flags, 4)); }
};

TEST_F(NcclModel, IsTheDefaultAndTakesItsProfileFromTheTopology) {
  EXPECT_EQ(Bench("--sizes 1K", 3), "tree/LL");
  const nlohmann::json summary = Summary("out");
  EXPECT_EQ(summary["model"], "nccl");
  EXPECT_EQ(summary["settings"]["HARDWARE"], "h100");
  EXPECT_EQ(summary["settings"]["PACKET_PAYLOAD_SIZE"], "4096");
  EXPECT_THAT(summary["warnings"], ::testing::IsEmpty());
  EXPECT_EQ(Bench("--sizes 1K --model simai", 3), "ring");
  Succeed("railyard run -w job.txt -n net -o job");
  EXPECT_THAT(Contents("job/collectives.csv"), ::testing::HasSubstr("ring/LL"));
}

TEST_F(NcclModel, TheSlowestStageOfNvlsSetsItsPace) {
  const std::string flags = "--ranks 4 --sizes 8M --set NCCL_ALGO=NVLS --set ";
  // Each of 16 channels has four rounds, with a chunk of 32 KiB for each of four heads. A chunk is
  // two passes, and emptying the buffers runs one round behind filling them.
  EXPECT_NEAR(TimeUs(flags + "HW_NVLS_CHUNK_US=100"), (4 + 1) * 4 * 2 * 100, 80);
  EXPECT_NEAR(TimeUs(flags + "HW_NVLS_CHANNEL_GBS=0.1"), (8 << 20) / (16 * 0.1e3), 80);
}

TEST_F(NcclModel, PaysTheLaunchOnce) {
  for (const std::string collective : {"all_reduce", "all_gather", "all_to_all", "broadcast"}) {
    const std::string flags = "--sizes 48K --collective " + collective + " --set HW_LAUNCH_US=";
    EXPECT_NEAR(TimeUs(flags + "110") - TimeUs(flags + "10"), 100, 1) << collective;
  }
}

TEST_F(NcclModel, ARingReachesTheRateOfItsNicsLessTheHeaders) {
  const double busGbs = std::stod(Bench("--sizes 192M --collective all_gather", 6));
  const double nicsGbs = 4 * 50 * 4096.0 / (4096 + 82);
  EXPECT_LT(busGbs, nicsGbs);
  EXPECT_GT(busGbs, 0.8 * nicsGbs);
}

TEST_F(NcclModel, AGatherOrScatterTakesAsLongFromAnyRoot) {
  for (const std::string collective : {"gather", "scatter"}) {
    const std::string flags = "--sizes 48K --collective " + collective + " --root ";
    EXPECT_NEAR(TimeUs(flags + "0"), TimeUs(flags + "11"), 0.5) << collective;
  }
}

TEST_F(NcclModel, APipelinesSendsGetTheChannelsOfTheWholePipeline) {
  WriteStar("star", 12, "400Gbps", "500ns");
  const auto sendGbs = [&](int stages) {
    m_folder.Write("pipe.txt",
                   fmt::format("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 ep: 1 "
                               "pp: {0} vpp: 1 ga: 1 all_gpus: {0} pp_comm: 67108864\n1\n"
                               "only -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 100\n",
                               stages));
    Succeed("railyard run -n star -w pipe.txt --backend analytical -o out");
    return std::stod(Split(Lines("out/collectives.csv").at(1), ',').at(9));
  };
  // Four channels fill the NIC. Beyond eight ranks there are two, of 14 GB/s each.
  EXPECT_NEAR(sendGbs(8), 49, 1);
  EXPECT_NEAR(sendGbs(12), 27.5, 0.5);
}

TEST_F(NcclModel, TakesAnyVariableOfAJobScriptAndNamesThoseWithNoEffect) {
  m_folder.Write("job.conf", "NCCL_SOCKET_NTHREADS 4\nNCCL_MIN_NRINGS 4\n");
  const ProcessResult result = Type("railyard bench -n net -c job.conf --set NCCL_NET=IB");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "warning: no effect on this run: NCCL_NET, NCCL_SOCKET_NTHREADS\n");
}

TEST_F(NcclModel, EveryAlgorithmGivesRightResultsOnBothSimulatedNetworks) {
  const std::map<std::string, std::string> nameOfAlgorithm = {{"Ring", "ring/"},
                                                              {"Tree", "tree/"},
                                                              {"NVLSTree", "nvls_tree/"},
                                                              {"NVLS", "nvls/"},
                                                              {"CollnetChain", "collnet_chain/"},
                                                              {"CollnetDirect", "collnet_direct/"}};
  for (const auto& [algorithm, name] : nameOfAlgorithm) {
    for (const char* backend : {"ns3", "analytical"}) {
      EXPECT_THAT(Bench(fmt::format("--sizes 3M --c 1 --backend {} --set NCCL_COLLNET_ENABLE=1 "
                                    "--set NCCL_ALGO={}",
                                    backend, algorithm),
                        3),
                  ::testing::StartsWith(name));
    }
  }
  Succeed(
      "railyard bench -n three -o out --sizes 3M --c 1 --collective reduce_scatter,all_to_all,"
      "all_to_allv,broadcast,reduce,gather,scatter,barrier,incast,multicast");
}

TEST_F(NcclModel, WarnsOfWhatWasMadeForSimai) {
  using ::testing::HasSubstr;
  m_folder.Write("simai.conf", "CC_MODE 1\nPACKET_PAYLOAD_SIZE 9000\n");
  const std::string errors =
      Type("railyard bench -n net -c simai.conf --set AS_SEND_LAT=3 --set NCCL_DEBUG=INFO").err;
  EXPECT_THAT(errors, HasSubstr("simai.conf:2: PACKET_PAYLOAD_SIZE 9000 replaces"));
  EXPECT_THAT(errors, HasSubstr("no effect on this run: AS_SEND_LAT, NCCL_DEBUG"));
  EXPECT_THAT(Type("railyard bench -n net --model simai --hardware h100").err,
              HasSubstr("no effect on this run: HARDWARE"));
  ExpectRefusal("railyard bench -n net --hardware v100", "--hardware: found 'v100'");
  ExpectRefusal("railyard bench -n net --set MODEL=simai", "expected --model");
}

TEST_F(NcclModel, ServersWithoutATopologyGetNoWarningAboutOne) {
  EXPECT_EQ(Type("railyard bench --ranks 16 --backend analytical -nv 360 -nic 48.5").err, "");
}

TEST_F(NcclModel, AStoppedCollNetNamesItsLeafAsASwitch) {
  // Nodes 12 to 14 are the NVSwitches, and 15 to 18 the leaves.
  m_folder.Write("faults", "1us switch-down 15\n");
  const ProcessResult stopped = Type(
      "railyard bench -n three --ss 64M --set NCCL_COLLNET_ENABLE=1 --set NCCL_ALGO=CollnetChain "
      "--set FAULT_FILE=faults");
  EXPECT_EQ(stopped.status, 3);
  EXPECT_THAT(stopped.err, ::testing::HasSubstr(" switch 15 waits in"));
}

}  // namespace
}  // namespace railyard::testing
