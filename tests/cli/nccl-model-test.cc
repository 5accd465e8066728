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

TEST_F(NcclModel, SeveralNvSwitchesActNearlyAsOneOfTheirWholeRate) {
  const auto timeOn = [&](int nvSwitches, const std::string& flags) {
    Succeed(fmt::format("railyard topo -g 8 -nsps {} -nvbw {}Gbps -o server", nvSwitches,
                        3600 / nvSwitches));
    Succeed("railyard bench -n server --ss 32M -o out " + flags);
    return Summary("out")["result"]["time_us"].get<double>();
  };
  for (const std::string flags : {"--set NCCL_ALGO=Ring", "--collective all_to_all"}) {
    const double withOne = timeOn(1, flags);
    EXPECT_NEAR(timeOn(6, flags), withOne, 0.1 * withOne) << flags;
  }
}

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
  Succeed("railyard topo -g 8 -nvbw 2880Gbps -o reduced");
  const std::string errors =
      Type("railyard bench -n reduced -c simai.conf --set AS_SEND_LAT=3 --set NCCL_DEBUG=INFO").err;
  EXPECT_THAT(errors, HasSubstr("2880 Gbit/s of NVLink, and the h100 profile 3600 Gbit/s"));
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
