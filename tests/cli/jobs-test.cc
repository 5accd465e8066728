#include <set>

#include "simulation-fixture.h"

namespace railyard {
namespace {

using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::HasSubstr;

/// Two leaves with two servers of two GPUs each, and one link between the leaves. `dp.txt`
/// all-reduces between two servers.
class JobsTest : public testing::SimulationFixture {
 protected:
  JobsTest() {
    std::string links;
    for (int gpu = 0; gpu < 8; ++gpu) {
      links += fmt::format("{0} {1} 1600Gbps 25ns 0\n{0} {2} 100Gbps 1us 0\n", gpu, 8 + gpu / 2,
                           12 + gpu / 4);
    }
    m_folder.Write("leaves",
                   "14 2 4 2 17 A100\n8 9 10 11 12 13\n" + links + "12 13 100Gbps 1us 0\n");
    m_folder.Write("dp.txt",
                   "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 all_gpus: 4\n1\n"
                   "layer -1 1000 ALLREDUCE 65536 1000 NONE 0 1000 ALLREDUCE 2000000 0\n");
  }

  nlohmann::json Run(const std::string& flags) const {
    Succeed("railyard run -n leaves -o out -w dp.txt " + flags);
    return Summary("out");
  }

  std::string GpusOf(const std::string& flags, std::size_t job = 0) const {
    return Run("--backend analytical " + flags)["jobs"][job]["gpus"];
  }
};

class JobsOfEachModel : public JobsTest, public ::testing::WithParamInterface<std::string> {
 protected:
  nlohmann::json RunModel(const std::string& flags) const {
    return Run("--model " + GetParam() + " " + flags);
  }
};

TEST_P(JobsOfEachModel, JobsSlowEachOtherOnlyOnSharedLinks) {
  const nlohmann::json packed = RunModel("-w dp.txt");
  const nlohmann::json spread = RunModel("-w dp.txt --placement spread");
  for (const std::size_t job : {0U, 1U}) {
    EXPECT_EQ(packed["jobs"][job]["slowdown"], 1.0);
    EXPECT_GT(spread["jobs"][job]["slowdown"], 1.3);
    EXPECT_LT(spread["jobs"][job]["slowdown"], 3);
  }
  const nlohmann::json alone = RunModel("--job-gpus 4 --placement spread");
  EXPECT_EQ(spread["jobs"][0]["alone_us"], alone["result"]["time_us"]);
  EXPECT_EQ(spread["network"]["bytes_delivered"],
            2 * alone["network"]["bytes_delivered"].get<int>());
}

TEST_P(JobsOfEachModel, AJobThatStartsAfterAnotherHasEndedIsNotSlowed) {
  const nlohmann::json summary =
      RunModel("-w dp.txt --placement spread --job-start 0 --job-start 50ms");
  const nlohmann::json& second = summary["jobs"][1];
  EXPECT_EQ(summary["jobs"][0]["slowdown"], 1.0);
  EXPECT_NEAR(second["slowdown"].get<double>(), 1, 0.02);
  EXPECT_EQ(second["start_us"], 50'000);
  EXPECT_NEAR(summary["result"]["time_us"].get<double>(), 50'000 + second["time_us"].get<double>(),
              1e-6);
  EXPECT_THAT(Lines("out/collectives.csv").front(), EndsWith(",stage,iteration,job"));
  EXPECT_THAT(Lines("out/collectives.csv").back(), EndsWith(",0,0,1"));
  EXPECT_THAT(List("out"), Contains("EndToEnd-job1.csv"));
}

TEST_P(JobsOfEachModel, IterationsAndLateRanksAddTheirTime) {
  const std::string flags = "--backend analytical --job-gpus 4 ";
  const nlohmann::json one = RunModel(flags);
  const double timeUs = one["result"]["time_us"];
  const nlohmann::json three = RunModel(flags + "--iterations 3");
  EXPECT_NEAR(three["result"]["time_us"].get<double>(), 3 * timeUs, 1e-6);
  EXPECT_EQ(three["network"]["bytes_delivered"], 3 * one["network"]["bytes_delivered"].get<int>());
  EXPECT_THAT(Lines("out/collectives.csv").back(), EndsWith(",0,2,0"));

  const nlohmann::json all = RunModel(flags + "--set LATE_GPUS=0-3:2ms")["result"];
  EXPECT_NEAR(all["time_us"].get<double>(), 2000 + timeUs, 1e-6);
  EXPECT_EQ(all["late_us"], 2000);
  EXPECT_EQ(all["exposed_comm_us"], one["result"]["exposed_comm_us"]);
  EXPECT_GT(RunModel(flags + "--set LATE_GPUS=3:2ms")["result"]["time_us"], 2000 + timeUs / 2);
}

INSTANTIATE_TEST_SUITE_P(Models, JobsOfEachModel, ::testing::Values("simai", "nccl"));

/// A stage on each GPU of one switch, whose two layers take 30 ms for a micro-batch.
class PipelineRunTest : public testing::SimulationFixture {
 protected:
  nlohmann::json Run(const std::string& schedule, int stages, int microBatches,
                     const std::string& rate, int transferBytes) const {
    WriteStar("star", static_cast<std::uint32_t>(stages), rate, "1ns");
    std::string job = fmt::format("HYBRID_TRANSFORMER pp: {} ga: {} vpp: 2 pp_comm: {}\n{}\n",
                                  stages, microBatches, transferBytes, 2 * microBatches);
    for (int row = 0; row < 2 * microBatches; ++row)
      job += "layer -1 5e6 NONE 0 1e7 NONE 0 0 NONE 0 0\n";
    m_folder.Write("stages.txt", job);
    Succeed("railyard run -n star -w stages.txt -o out --set PIPELINE_SCHEDULE=" + schedule);
    const nlohmann::json summary = Summary("out");
    const int pieces = schedule == "interleaved" ? 2 * stages : stages;
    EXPECT_GE(summary["network"]["bytes_delivered"],
              2 * (pieces - 1) * microBatches * transferBytes);
    return summary["result"];
  }
};

// Here, unlike on the ideal network of the system layer's tests, a send waits for its receiver.
TEST_F(PipelineRunTest, TheBubbleEmergesFromPacketsAndSlowLinksLengthenTheIteration) {
  for (const std::string schedule : {"gpipe", "1f1b", "interleaved"}) {
    for (const auto& [stages, microBatches] : {std::pair(2, 2), {3, 9}, {4, 4}, {8, 16}}) {
      SCOPED_TRACE(fmt::format("{}, p {}, m {}", schedule, stages, microBatches));
      const nlohmann::json result = Run(schedule, stages, microBatches, "400Gbps", 4096);
      const double bubbleUs = (stages - 1) * (schedule == "interleaved" ? 15'000 : 30'000);
      EXPECT_NEAR(result["bubble_us"].get<double>(), bubbleUs, 0.005 * bubbleUs);
      EXPECT_NEAR(result["time_us"].get<double>() - result["exposed_comm_us"].get<double>(),
                  microBatches * 30'000 + bubbleUs, 0.01 * bubbleUs);
    }
    // The first micro-batch goes down three links and the last comes back, at 1 ms each.
    const double fastUs = Run(schedule, 4, 4, "400Gbps", 1'250'000)["time_us"];
    EXPECT_GT(Run(schedule, 4, 4, "10Gbps", 1'250'000)["time_us"], fastUs + 5500) << schedule;
  }
}

TEST_F(JobsTest, EachPlacementPicksItsGpus) {
  EXPECT_EQ(GpusOf("-w dp.txt", 1), "4-7");
  EXPECT_EQ(GpusOf("-w dp.txt --placement spread", 1), "2-3,6-7");
  m_folder.Write("gpus", "# rank 0 first\r\n5, 4\r\n0-1\r\n");
  EXPECT_EQ(GpusOf("--placement gpus"), "5,4,0-1");
  EXPECT_EQ(GpusOf("-w dp.txt --placement packed --placement gpus"), "2-3,6-7");
  std::set<std::string> choices;
  for (int seed = 1; seed <= 4; ++seed) {
    choices.insert(GpusOf(fmt::format("--job-gpus 4 --placement random --seed {}", seed)));
  }
  EXPECT_GT(choices.size(), 1);
}

TEST_F(JobsTest, BenchRunsOnItsPlacement) {
  const auto trunkBytes = [&](const std::string& placement) {
    Succeed("railyard bench -n leaves -o out --ranks 4 --b 1M --e 1M --placement " + placement);
    return Split(Lines("out/links.csv").back(), ',').at(3);
  };
  EXPECT_EQ(trunkBytes("packed"), "0");
  EXPECT_NE(trunkBytes("spread"), "0");
}

TEST_F(JobsTest, RefusesJobsThatDoNotFit) {
  const std::string run = "railyard run -n leaves -w dp.txt ";
  ExpectRefusal(run + "-w dp.txt -w dp.txt", "the jobs need 12 GPUs, expected at most");
  ExpectRefusal(run + "--placement spraed", "did you mean spread?");
  ExpectRefusal(run + "--job-start 1 --job-start 2", "--job-start is given 2 times for 1 job");
  ExpectRefusal(run + "--job-gpus 3", "a divisor of the job's 3 GPUs");
  ExpectRefusal("railyard run -w dp.txt --backend analytical --job-gpus 4e9",
                "asks for 4000000000 GPUs");
  ExpectRefusal(run + "--iterations 0", "--iterations");
  ExpectRefusal(run + "--iterations 4000000000", "steps, so expected at most");
  for (const auto& [text, cause] : {std::pair("0-3\n2", "gpus:2: GPU 2 is listed twice"),
                                    {"0 8", "gpus:1: the GPU"},
                                    {"0 -1", "gpus:1: found '-1', expected GPU or FIRST-LAST"},
                                    {"", "gpus: the file lists no GPU"}}) {
    m_folder.Write("gpus", text);
    ExpectRefusal(run + "--placement gpus", cause);
  }
  m_folder.Write("gpus", "0-3");
  ExpectRefusal(run + "--placement gpus --job-gpus 8", "lists 4 GPUs, expected one for each");
  ExpectRefusal(run + "-w dp.txt --placement gpus", "GPU 0 belongs to an earlier job");
  EXPECT_THAT(Type(run + "--job-gpus 4 --placement spread --set SLOW_GPUS=2:2").err,
              HasSubstr("SLOW_GPUS names GPU 2, on which no rank is placed"));
}

}  // namespace
}  // namespace railyard
