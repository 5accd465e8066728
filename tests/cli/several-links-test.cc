// A NIC's ports, and a GPU's NVSwitches, together act as one link of their whole rate.

#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

/// The parameter is the back end.
class SeveralLinks : public SimulationFixture, public ::testing::WithParamInterface<const char*> {
 protected:
  /// Expects the same algorithms on the two fabrics, and times within `share` of each other.
  void ExpectAlike(const std::string& fabric, const std::string& plain, const std::string& flags,
                   double share) const {
    const auto rowsOn = [&](const std::string& name) {
      Succeed(fmt::format("railyard bench -n {} --backend {} -o out {}", name, GetParam(), flags));
      return Lines("out/bench.csv");
    };
    const std::vector<std::string> rows = rowsOn(fabric);
    const std::vector<std::string> plainRows = rowsOn(plain);
    ASSERT_EQ(rows.size(), plainRows.size());
    ASSERT_GT(rows.size(), 1);
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const std::vector<std::string> cells = Split(rows[i], ',');
      const std::vector<std::string> plainCells = Split(plainRows[i], ',');
      EXPECT_EQ(cells.at(3), plainCells.at(3)) << rows[i];
      EXPECT_NEAR(std::stod(cells.at(4)) / std::stod(plainCells.at(4)), 1, share) << rows[i];
    }
  }

  /// Four H100s, each with a link of every rate to an NVSwitch of that rate's own. GPU 2 lacks the
  /// first `lostLinks`.
  void WriteServer(const std::string& name, const std::vector<int>& gbps,
                   std::size_t lostLinks = 0) const {
    std::string nvSwitches;
    std::string links;
    for (std::size_t i = 0; i < gbps.size(); ++i) {
      nvSwitches += fmt::format("{} ", 4 + i);
      for (int gpu = 0; gpu < 4; ++gpu) {
        if (gpu == 2 && i < lostLinks) continue;
        links += fmt::format("{} {} {}Gbps 25ns 0\n", gpu, 4 + i, gbps[i]);
      }
    }
    m_folder.Write(name, fmt::format("{} 4 {} 0 {} H100\n{}\n{}", 4 + gbps.size(), gbps.size(),
                                     4 * gbps.size() - lostLinks, nvSwitches, links));
  }
};

TEST_P(SeveralLinks, PlanesActAsOnePort) {
  for (const int planes : {1, 2, 4}) {
    m_folder.Write(fmt::format("{}.yaml", planes),
                   fmt::format("shape: rail-optimised\ngpus: 6\ngpus_per_server: 2\n"
                               "gpu_type: H100\nnic_rate: 400Gbps\nplanes: {}\n",
                               planes));
  }
  ExpectAlike("2.yaml", "1.yaml",
              "--sizes 6K,12M --collective all_reduce,all_gather,all_to_all,broadcast,sendrecv",
              0.03);
  ExpectAlike("4.yaml", "1.yaml", "--sizes 12M --collective reduce_scatter,reduce", 0.03);
  ExpectAlike("2.yaml", "1.yaml",
              "--sizes 12M --collective all_reduce,all_gather --set NCCL_COLLNET_ENABLE=1 "
              "--set NCCL_ALGO=CollnetDirect",
              0.03);
}

TEST_P(SeveralLinks, TwoTorsActAsOnePort) {
  Succeed("railyard topo --ro --dt -g 8 -gps 4 -psn 2 -bw 200Gbps -nvbw 3600Gbps -o dual");
  ExpectAlike("dual", "net", "--sizes 16M --collective all_reduce,all_gather", 0.03);
}

TEST_P(SeveralLinks, UnequalNvSwitchesActAsOne) {
  WriteServer("one", {3600});
  WriteServer("unequal", {600, 1800, 1200});
  ExpectAlike("unequal", "one", "--sizes 4M,64M --collective all_reduce,all_gather,all_to_all",
              0.03);
  ExpectAlike("unequal", "one", "--sizes 64M --set NCCL_ALGO=NVLS", 0.03);
}

TEST_P(SeveralLinks, AGpuThatLacksAnNvSwitchStaysInItsServer) {
  WriteServer("lacking", {1200, 1200, 1200}, 1);
  WriteServer("slower", {1200, 1200});
  ExpectAlike("lacking", "slower", "--sizes 64M --collective all_gather", 0.1);
}

INSTANTIATE_TEST_SUITE_P(Backends, SeveralLinks, ::testing::Values("ns3", "analytical"));

}  // namespace
}  // namespace railyard::testing
