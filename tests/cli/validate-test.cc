#include <cmath>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "astra/simulation/settings/hardware-settings.h"
#include "command-fixture.h"
#include "common/csv-rows.h"
#include "common/words.h"
#include "tools/calibrate/stock-fit.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Validate : public CommandFixture {
 protected:
  /// Rows of runs.csv and of points.csv.
  void WriteRuns(const std::string& runs, const std::string& points) const {
    m_folder.Write("runs.csv",
                   "run_id,hardware,gpus,nvlink_domain,nvlink_gbps,nic_gbps,nic_ports_per_gpu,"
                   "collective,settings,score_from_bytes,iters,note\n" +
                       runs);
    m_folder.Write("points.csv", "run_id,size_bytes,time_us\n" + points);
  }

  std::string Run(const std::string& flags = "") const {
    return Succeed("railyard validate . --model nccl -o out " + flags);
  }

  std::vector<double> Numbers(const std::string& column,
                              const std::string& file = "out/errors.csv") const {
    std::vector<double> numbers;
    VisitCsvRows(Contents(file), file,
                 [&](const CsvRow& row) { numbers.push_back(std::stod(row.Text(column))); });
    return numbers;
  }

  /// The time in the table of nccl-tests, on a server of four H100s.
  double BenchUs(const std::string& collective, const std::string& bytes,
                 const std::string& flags = "") const {
    m_folder.Write("server.yaml", "gpus: 4\ngpus_per_server: 4\n");
    const std::string table =
        Succeed(fmt::format("railyard bench -n server.yaml -o bench --quiet --format nccl-tests "
                            "--collective {} --ss {} {}",
                            collective, bytes, flags));
    return std::stod(Fields::Of(table.substr(table.find(" " + bytes + " ")), {}).Words().at(5));
  }
};

TEST_F(Validate, TimesARunAsTheLoopOfNcclTestsDoes) {
  WriteRuns(
      "usual,h100,4,4,3600,,,broadcast,,1\n"
      "lone,h100,4,4,3600,,,broadcast,,1,1\n",
      "usual,16777216,50\nlone,16777216,50\n");
  Run("--leave-one-out off");
  const double backToBackUs = BenchUs("broadcast", "16777216", "--z 0 --n 20");
  const double loneUs = BenchUs("broadcast", "16777216", "--z 1");
  EXPECT_GT(loneUs, 1.05 * backToBackUs);
  EXPECT_THAT(Numbers("simulated_us"),
              ElementsAre(DoubleNear(backToBackUs, 0.01 * backToBackUs), DoubleNear(loneUs, 0.06)));
  EXPECT_NEAR(Numbers("error_percent")[1], 100 * (loneUs / 50 - 1), 0.2);
}

TEST_F(Validate, ARunThatIsLeftOutHasNoPartInItsOwnPrediction) {
  // A cluster whose launches are slower than those of any stock profile.
  const std::string slow = "--set HW_LAUNCH_US=20 --set NCCL_PROTO=LL";
  std::string runs;
  std::string points;
  for (const char* collective : {"all_reduce", "all_gather", "reduce_scatter"}) {
    runs += fmt::format("{0},h100,4,4,3600,,,{0},NCCL_PROTO=LL,1\n", collective);
    for (const char* bytes : {"1024", "16384", "262144"}) {
      points += fmt::format("{},{},{}\n", collective, bytes, BenchUs(collective, bytes, slow));
    }
  }
  runs += "last,h100,4,4,3600,,,all_gather,NCCL_PROTO=LL,1\n";
  WriteRuns(runs, points + fmt::format("last,4096,{}\n", BenchUs("all_gather", "4096", slow)));
  EXPECT_THAT(Run(), AllOf(HasSubstr("leave-one-out median"), HasSubstr("to the other 3")));
  EXPECT_THAT(Numbers("error_percent"), Each(::testing::Lt(-30)));
  EXPECT_THAT(Numbers("leave_one_out_error_percent"), Each(DoubleNear(0, 12)));
  EXPECT_THAT(Contents("out/h100.conf"), ContainsRegex("HW_LAUNCH_US (18|19|20)[.0-9]*  # fitted"));
  const std::vector<double> before = Numbers("leave_one_out_us");

  WriteRuns(runs, points + "last,4096,900\n");
  Run();
  EXPECT_EQ(Numbers("leave_one_out_us").back(), before.back());
  EXPECT_NE(Numbers("leave_one_out_us").front(), before.front());

  Run("--leave-one-out off");
  EXPECT_THAT(List("out"), Not(::testing::Contains("h100.conf")));
}

TEST_F(Validate, AConstantThatARunGivesIsItsOwnAndTeachesTheFitNothing) {
  const double usualUs = BenchUs("all_reduce", "1024");
  const double lateUs = BenchUs("all_reduce", "1024", "--set HW_LAUNCH_US=100");
  WriteRuns(
      "late,h100,4,4,3600,,,all_reduce,HW_LAUNCH_US=100,1\n"
      "usual,h100,4,4,3600,,,all_reduce,,1\n",
      fmt::format("late,1024,{}\nusual,1024,{}\n", lateUs, usualUs));
  Run();
  EXPECT_THAT(Numbers("leave_one_out_error_percent"),
              ElementsAre(DoubleNear(0, 2), DoubleNear(0, 15)));
}

TEST_F(Validate, ANameOfSeveralWordsIsReadWhole) {
  WriteRuns(
      "plain,a100,4,4,2400,,,reduce_scatter,,1\n"
      "worded,NVIDIA A100-SXM4-80GB,4,4,2400,,,Reduce Scatter,,0\n",
      "plain,65536,20\nworded,0,1\nworded,65536,20\n");
  m_folder.Write("plateaus.csv",
                 "gpu,gpus_per_node,nodes,nic_gbps,collective,algorithm,size_bytes,busbw_gbs\n"
                 "NVIDIA H100,4,2,400,all_reduce,NVLS tree,65536,5\n");
  Run("--leave-one-out off");
  const std::vector<double> timesUs = Numbers("simulated_us");
  EXPECT_THAT(timesUs, ElementsAre(timesUs.at(0), timesUs.at(0)));
  EXPECT_THAT(Contents("out/plateau-errors.csv"), ContainsRegex("-nvlstree,nvls.?tree/"));
  WriteRuns("a,h100,2,2,3600,,,reduce all,,1\n", "a,64,10\n");
  ExpectRefusal("railyard validate . -o out", "runs.csv:2: collective is 'reduce all'");
}

TEST_F(Validate, SaysHowManyRunsItLeavesOutAndWhy) {
  WriteRuns(
      "kept,h100,2,2,3600,,,all_reduce,,1\n"
      "efa,h100,16,8,3600,100,4,all_reduce,,,,\"EFA, not RoCE\"\n"
      "uneven,h100,12,8,3600,400,1,all_reduce,,1\n"
      "cube,h100,8,8,3600,,,hypercube,,1\n"
      "huge,h100,8,8,3600,,,all_reduce,,1\n"
      "bare,h100,8,8,3600,,,all_reduce,,1\n",
      "kept,64,10\nefa,64,10\nuneven,64,10\ncube,64,10\nhuge,8589934592,10\nBare,64,10\n");
  const ProcessResult result = Type("railyard validate . -o out");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("Left out: 5 of 6 runs"), HasSubstr("1  their score_from_bytes is"),
                    HasSubstr("1  the GPUs do not fill"), HasSubstr("1  alltoallv and hypercube"),
                    HasSubstr("1  no size lies"), HasSubstr("1  no point has their run_id"),
                    Not(HasSubstr("leave-one-out"))));
  EXPECT_THAT(result.err, HasSubstr("points.csv:7: no run is named 'Bare'"));
  EXPECT_THAT(Contents("out/left-out.csv"), ContainsRegex("\nefa,.*,\"EFA, not RoCE\"\n"));
  ExpectRefusal("railyard validate . --only bare", "1  no point has their run_id");
  ExpectRefusal("railyard validate . --leave-one-out on", "at least two runs");
}

TEST_F(Validate, ReadsASpreadsheetsFilesAndKeepsNamesAsText) {
  m_folder.Write("runs.csv",
                 "Run ID;Hardware;GPUs;NVLink domain;NVLink Gbps;Collective;Settings;Score from "
                 "bytes\r\n@pod;H100;2;2;3600;AllReduce;;1\r\n");
  m_folder.Write("points.csv", "RUN_ID;SIZE_BYTES;TIME_US\r\n@pod;1.048.576;1.250,5\r\n");
  Run();
  EXPECT_THAT(Contents("out/errors.csv"), ContainsRegex("\n'@pod,1048576,nccl,[^,]*,1250.5,"));
}

TEST_F(Validate, ComparesBothModelsWhateverTheEnvironment) {
  WriteRuns("a,h100,4,2,3600,200,2,all_reduce,NCCL_ALGO=Ring,1024\n", "a,8,1\na,65536,40\n");
  Succeed("railyard validate . -o out");
  EXPECT_THAT(Numbers("size_bytes"), ElementsAre(65536, 65536));
  EXPECT_THAT(Contents("out/curves.svg"), HasSubstr("simai"));
  Succeed("railyard validate . -o again", {.environment = {{"AS_SEND_LAT", "50"}}});
  EXPECT_EQ(Contents("again/errors.csv"), Contents("out/errors.csv"));
}

TEST_F(Validate, RefusesABadRowWithItsLine) {
  const auto expectRefusal = [&](const std::string& runs, const std::string& cause) {
    WriteRuns(runs, "a,64,10\n");
    ExpectRefusal("railyard validate . -o out", cause);
  };
  const std::string good = "a,h100,2,2,3600,,,all_reduce,,1\n";
  expectRefusal(good + good, "runs.csv:3: 'a' is repeated");
  expectRefusal("a,h100,4,2,3600,,1,all_reduce,,1\n", "runs.csv:2: nic_gbps is missing");
  expectRefusal("a,h100,2,2,3600,,,allreduse,,1\n", "runs.csv:2: collective");
  expectRefusal("a,h100,2,2,3600,,,all_reduce,NCCL_PROTO=Quick,1\n", "runs.csv:2: NCCL_PROTO is");
  expectRefusal("a,h100,2,2,3600,,,all_reduce,NCCL_PROTO,1\n", "runs.csv:2: found 'NCCL_PROTO'");
  ExpectRefusal("railyard validate elsewhere", "runs.csv: cannot read");
}

TEST_F(Validate, ANicsPortsAddUpAndGpusMayShareOne) {
  // Three of the four shares leave each server, whose ports have 12.5 GB/s in all.
  std::string runs;
  std::string points;
  for (const char* nics : {"50,1", "25,2", "100,0.5"}) {
    runs += fmt::format("\"{0}\",h100,4,2,3600,{0},all_gather,NCCL_PROTO=Simple,1\n", nics);
    points += fmt::format("\"{}\",33554432,1\n", nics);
  }
  WriteRuns(runs, points);
  Run("--leave-one-out off");
  const double wireUs = 33'554'432 * 0.75 / 12'500;
  EXPECT_THAT(Numbers("simulated_us"), Each(DoubleNear(1.06 * wireUs, 0.05 * wireUs)));
}

TEST_F(Validate, APlateauIsSetByTheNicsRate) {
  WriteRuns("", "");
  m_folder.Write("plateaus.csv",
                 "gpu,gpus_per_node,nodes,nic_gbps,collective,algorithm,size_bytes,busbw_gbs\n"
                 "H100,1,2,50,all_reduce,Tree,34359738368,5\n"
                 "H100,1,2,50,all_gather,Ring,1073741824,5\n"
                 "H100,8,64,50,all_reduce,Ring,34359738368,5\n");
  EXPECT_THAT(Run(), HasSubstr("Left out: 1 of 3 plateaus"));
  // A packet of 4,096 bytes has 82 of headers.
  EXPECT_THAT(
      Numbers("simulated_busbw_gbs", "out/plateau-errors.csv"),
      ElementsAre(DoubleNear(6.25 * 4096 / 4178, 0.15), DoubleNear(6.25 * 4096 / 4178, 0.15)));
}

HardwareProfile StockProfileOf(std::string_view gpu) {
  Settings settings;
  DeclareHardwareKeys(settings);
  Log log;
  return ChooseHardwareProfile(settings, gpu, log);
}

/// A run whose time is a launch of 11 us and its size at 8 GB/s.
LinearRun LatencyAndRateRun(const HardwareProfile& start) {
  const auto timesOf = [](const std::vector<std::uint64_t>& sizes, const HardwareProfile& gpu) {
    std::vector<double> timesUs;
    timesUs.reserve(sizes.size());
    for (const std::uint64_t bytes : sizes) {
      timesUs.push_back(gpu.launchUs + static_cast<double>(bytes) / gpu.llChannelGbs / 1e3);
    }
    return timesUs;
  };
  MeasuredSweep sweep{.ranks = 8};
  for (std::uint64_t bytes = 64; bytes <= 2U << 30U; bytes *= 2) sweep.sizes.push_back(bytes);
  sweep.timesUs = timesOf(sweep.sizes, {.launchUs = 11, .llChannelGbs = 8});
  return Linearise({sweep, start, false, timesOf(sweep.sizes, start),
                    std::vector<std::string>(sweep.sizes.size(), "ring/LL")},
                   timesOf);
}

TEST(StockFit, FindsTheSameConstantsFromAnyProfile) {
  for (const double launchUs : {4.0, 25.0}) {
    HardwareProfile start = StockProfileOf("h100");
    start.launchUs = launchUs;
    start.llChannelGbs = 80 / launchUs;
    const LinearRun run = LatencyAndRateRun(start);
    EXPECT_EQ(run.points.size(), 26);
    const HardwareProfile fitted = StockFit({run}).Apply(start);
    EXPECT_NEAR(fitted.launchUs, 11, 0.1);
    EXPECT_NEAR(fitted.llChannelGbs, 8, 0.05);
    EXPECT_EQ(StockFit({run}, 0).Apply(start).launchUs, 6.6) << "the figure of NCCL's tuner";
  }
}

TEST(StockFit, AGenerationWithNoRunBorrowsFromTheOthers) {
  const StockFit fit({LatencyAndRateRun(StockProfileOf("h100"))});
  EXPECT_NEAR(fit.Apply(StockProfileOf("b200")).launchUs, 11, 0.7);
  EXPECT_THAT(fit.Format(StockProfileOf("b200")),
              ContainsRegex("HW_LAUNCH_US [.0-9]*  # borrowed"));
  EXPECT_THAT(fit.Format(StockProfileOf("h200")), ContainsRegex("HW_LAUNCH_US [.0-9]*  # fitted"));
}

}  // namespace
}  // namespace railyard::testing
