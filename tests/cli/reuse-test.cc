#include <map>

#include "random-case.h"
#include "simulation-fixture.h"

namespace railyard {
namespace {

class ReuseTest : public testing::SimulationFixture {
 protected:
  /// Every file of the result folder, less what tells how the results were got.
  std::map<std::string, std::string> ResultsOf(const std::string& command) {
    std::filesystem::remove_all(m_folder.Path() / "out");
    const testing::ProcessResult process =
        Type(command + " --quiet -o out --set FCT_OUTPUT_FILE=out/fct.txt");
    EXPECT_THAT(process.status, ::testing::AnyOf(0, 3)) << command << "\n" << process.err;
    std::map<std::string, std::string> files{{"status", std::to_string(process.status)}};
    for (const std::string& name : List("out")) files[name] = Contents("out/" + name);
    nlohmann::json summary = Summary("out");
    m_cost = summary["cost"];
    files["hops"] = m_cost["hops_represented"].dump();
    summary.erase("cost");
    summary.erase("command");
    files["summary.json"] = summary.dump(1);
    return files;
  }

  /// Gives the cost with reuse.
  nlohmann::json ExpectSameResults(const std::string& command, const std::string& ways) {
    const auto plain = ResultsOf(command + " --reuse off");
    EXPECT_EQ(m_cost["hops_simulated"], m_cost["hops_represented"]);
    for (const std::string& way : Split(ways, ',')) {
      auto files = ResultsOf(fmt::format("{} {}", command, way));
      EXPECT_EQ(files.size(), plain.size());
      std::vector<std::string> different;
      for (const auto& [name, contents] : plain) {
        if (files[name] != contents) different.push_back(name);
      }
      EXPECT_THAT(different, ::testing::IsEmpty()) << command << " " << way;
    }
    return m_cost;
  }

  std::string Prepare(const testing::RandomCase& drawn) const {
    m_folder.Write("fabric.yaml", drawn.fabric);
    m_folder.Write("faults.txt", drawn.faults);
    std::string command = "railyard run -n fabric.yaml " + drawn.flags;
    for (std::size_t job = 0; job < drawn.workloads.size(); ++job) {
      m_folder.Write(fmt::format("job{}.txt", job), drawn.workloads[job]);
      command += fmt::format(" -w job{}.txt", job);
    }
    return command;
  }

  nlohmann::json m_cost;
};

// --gtest_random_seed=N tries other cases.
TEST_F(ReuseTest, RandomRunsAreTheSameWithOrWithoutReuseAndThreads) {
  constexpr std::uint32_t kCases = 48;
  const auto first = static_cast<std::uint32_t>(GTEST_FLAG_GET(random_seed)) * kCases;
  int reused = 0;
  int mixed = 0;
  int rebuilt = 0;
  for (std::uint32_t seed = first; seed < first + kCases; ++seed) {
    const testing::RandomCase drawn(seed);
    SCOPED_TRACE(drawn.fabric + drawn.faults + fmt::format("{}", fmt::join(drawn.workloads, "\n")));
    const nlohmann::json cost = ExpectSameResults(
        Prepare(drawn) + " --set THREAD_POLICY=always",
        seed % 2 == 0 ? "--reuse off -t 4,-t 2,-t 1" : "--reuse off -t 2,-t 4,-t 1");
    reused += cost["episodes_replayed"] > cost["episodes_rehearsed"] ? 1 : 0;
    mixed += cost["episodes_replayed"] > 0 && cost["episodes_replayed"] < cost["episodes"] ? 1 : 0;
    rebuilt += cost["episodes_rebuilt"] > 0 ? 1 : 0;
  }
  RecordProperty("cases", fmt::format("reused {}, mixed {}, rebuilt {}", reused, mixed, rebuilt));
  EXPECT_GE(reused, 12);
  EXPECT_GE(mixed, 12);
  EXPECT_GE(rebuilt, 3);
}

TEST_F(ReuseTest, AStallAndALateFaultAreReportedAlike) {
  m_folder.Write("flat.yaml",
                 "shape: fat-tree\ngpus: 8\ngpus_per_server: 1\nnic_rate: 100Gbps\ntiers: 1\n");
  for (const std::string time : {"15us", "5ms"}) {
    m_folder.Write("faults.txt", time + " link-down 0 16\n");
    ExpectSameResults("railyard bench -n flat.yaml --ss 64 --set FAULT_FILE=faults.txt",
                      "--reuse on");
  }
}

class ReuseOfEachModel : public ReuseTest, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Twenty all-reduces in each of the two servers, a tenth of a millisecond apart.
  ReuseOfEachModel() {
    std::string rows;
    for (int row = 0; row < 20; ++row)
      rows += "layer -1 100000 ALLREDUCE 4000000 0 NONE 0 0 NONE 0 0\n";
    m_folder.Write("tp.txt",
                   "HYBRID_TRANSFORMER model_parallel_NPU_group: 4 all_gpus: 8\n20\n" + rows);
  }

  const std::string m_command = "railyard run -n net -w tp.txt --model " + GetParam();
};

TEST_P(ReuseOfEachModel, SimulatesARepeatedCollectiveOnceForAllServers) {
  const nlohmann::json cost = ExpectSameResults(m_command, "--reuse on");
  EXPECT_EQ(cost["episodes"], 40);
  EXPECT_EQ(cost["episodes_replayed"], 40);
  // The first finds ports that have never been used.
  EXPECT_LE(cost["episodes_rehearsed"], 2);
  EXPECT_LE(20 * cost["hops_simulated"].get<std::uint64_t>(), cost["hops_represented"]);
  EXPECT_THAT(Succeed(m_command), ::testing::HasSubstr("replayed 40 of 40 collectives"));
}

TEST_P(ReuseOfEachModel, RebuildsWhatAFaultFindsUnderWay) {
  Succeed(m_command + " -o timing");
  const std::vector<std::string> row = Split(Lines("timing/collectives.csv").at(5), ',');
  const double middleUs = std::stod(row.at(7)) + 0.75 * std::stod(row.at(8));
  m_folder.Write("faults.txt", fmt::format("{:.3f}us link-rate 0 8 400Gbps\n", middleUs));
  const nlohmann::json cost =
      ExpectSameResults(m_command + " --set FAULT_FILE=faults.txt", "--reuse on");
  EXPECT_EQ(cost["episodes_rebuilt"], 2);
  EXPECT_EQ(cost["episodes_replayed"], 38);
}

TEST_P(ReuseOfEachModel, GivesWayToMonitorsAndBackgroundFlows) {
  m_folder.Write("flows.txt", "1\n0 1 3 100 1000000 0.0001\n");
  for (const std::string flags : {" --monitor", " --background flows.txt"}) {
    EXPECT_EQ(ExpectSameResults(m_command + flags, "--reuse on")["episodes_replayed"], 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Models, ReuseOfEachModel, ::testing::Values("simai", "nccl"));

}  // namespace
}  // namespace railyard
