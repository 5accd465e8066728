#include "simulation-fixture.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class ReplayCommand : public SimulationFixture {
 protected:
  static constexpr std::uint64_t kReduceBytes = 6 * 4096;
  static constexpr std::uint64_t kExchangeBytes = 3 * 8192;

  /// Four ranks run an all-reduce of 4 KiB and an all-to-all of 8 KiB, each with a wait.
  ReplayCommand() {
    std::filesystem::create_directory(m_folder.Path() / "t");
    for (int rank = 0; rank < 4; ++rank) {
      m_folder.Write(fmt::format("t/rank{}.json", rank),
                     JsonList({ParamEntry("all_reduce", 1024, R"(, "req": 1, "markers": ["grad"])"),
                               ParamEntry("all_to_all", 2048, R"(, "req": 2, "pg_id": 1)"),
                               ParamWait(R"(, "req": 1)"), ParamWait(R"(, "req": 2)")}));
    }
  }

  static std::string With(const std::string& flags) {
    const auto unlessGiven = [&](const std::string& flag, const std::string& value) {
      return (" " + flags).find(flag) == std::string::npos ? flag + value : "";
    };
    return "railyard replay" + unlessGiven(" --trace-path ", "t") + unlessGiven(" -n ", "net") +
           unlessGiven(" -o ", "out") + " " + flags;
  }

  std::uint64_t BytesWith(const std::string& flags) const {
    Succeed(With(flags));
    return Summary("out")["network"]["bytes_delivered"];
  }

  double TimeWith(const std::string& flags) const {
    Succeed(With(flags));
    return Summary("out")["result"]["time_us"];
  }
};

TEST_F(ReplayCommand, PrintsParamsReportAndWritesARowForEachCollective) {
  const std::string out = Succeed(With(""));
  EXPECT_THAT(out, HasSubstr("+++++ 4 msgs recorded in t/rank0.json +++++"));
  EXPECT_THAT(out, HasSubstr("Replayed 1 all_reduce"));
  EXPECT_THAT(out, Not(HasSubstr("measured")));
  EXPECT_THAT(Lines("out/collectives.csv"),
              ElementsAre(HasSubstr("busbw_gbs,queued_us,measured_us"),
                          HasSubstr("grad,replay0,world,all_reduce,4,4096,"),
                          HasSubstr("all_to_all,replay0,1,all_to_all,4,8192,")));
  EXPECT_EQ(Summary("out")["network"]["bytes_delivered"], kReduceBytes + kExchangeBytes);
}

TEST_F(ReplayCommand, ADryRunNeedsNoTopologyAndWritesNothing) {
  m_folder.Write("sizes.json", JsonList({ParamEntry("reduce", 1 << 18), ParamEntry("reduce", 0),
                                         ParamEntry("reduce", 1 << 19)}));
  const std::vector<std::string> before = List();
  EXPECT_THAT(Succeed("railyard replay --trace-path sizes.json --dry-run --output-path perf"),
              ContainsRegex("3.00 +2097152.00 +0.00 +1048576.00 +1048576.00 +1992294.40"));
  EXPECT_THAT(Succeed("railyard replay --trace-path t --dry-run"),
              ContainsRegex("0-3 +all_reduce +1 +4096 +4096"));
  EXPECT_EQ(List(), before);
}

TEST_F(ReplayCommand, OneTraceServesEveryGpuOrTheRanksAskedFor) {
  WriteStar("star", 8, "400Gbps", "1us");
  EXPECT_EQ(BytesWith("-n star --trace-path t/rank1.json --use-one-trace"), 14 * 4096 + 7 * 8192);
  EXPECT_EQ(BytesWith("--use-one-trace --ranks 2 --disable-parallel-read"), 2 * 4096 + 8192);
  ExpectRefusal(With("--ranks 9"), "the replay has 9 ranks and the network 8");
  ExpectRefusal(With("--ranks 5"), "rank 4 has no trace");
  ExpectRefusal(With("--disable-parallel-read"), "needs --use-one-trace");
}

TEST_F(ReplayCommand, AutoShrinkScalesSizesToTheRanksThereAre) {
  m_folder.Write("big.json", JsonList({ParamEntry("all_reduce", 64'001, R"(, "world_size": 64)")}));
  ExpectRefusal(With("--trace-path big.json"), "--auto-shrink");
  EXPECT_EQ(BytesWith("--trace-path big.json --auto-shrink"), 14 * 8000 * 4);
  m_folder.Write("split.json",
                 JsonList({ParamEntry("all_to_allv", 60, R"(, "in_split": [10, 20, 30])")}));
  EXPECT_EQ(BytesWith("--trace-path split.json --auto-shrink --ranks 2"), 30 * 4);
}

TEST_F(ReplayCommand, ReplaysOnlyTheEntriesAskedFor) {
  EXPECT_EQ(BytesWith("--max-msg-cnt 1"), kReduceBytes);
  EXPECT_EQ(BytesWith("--allow-list alltoall,wait"), kExchangeBytes);
  const ProcessResult result = Type(With("--allow-ops all_reduce,all_reduse"));
  EXPECT_THAT(result.err, HasSubstr("'all_reduse' is ignored (did you mean all_reduce?)"));
  EXPECT_EQ(Summary("out")["network"]["bytes_delivered"], kReduceBytes);
  ExpectRefusal(With("--max-msg-cnt -1"), "--max-msg-cnt");
}

TEST_F(ReplayCommand, CountsItsPasses) {
  const std::uint64_t pass = kReduceBytes + kExchangeBytes;
  const double once = TimeWith("--no-warm-up");
  EXPECT_EQ(Summary("out")["network"]["bytes_delivered"], pass);
  EXPECT_NEAR(TimeWith("--do-warm-up --num-replays 2"), 2 * once, 0.01 * once);
  EXPECT_EQ(Summary("out")["network"]["bytes_delivered"], 3 * pass);
  EXPECT_LT(TimeWith("--z 0"), once);
  ExpectRefusal(With("--no-warm-up --do-warm-up"), "contradicts");
}

TEST_F(ReplayCommand, TimesBatchesByTheirWaits) {
  m_folder.Write("late.json",
                 JsonList({ParamEntry("all_reduce", 64), ParamWait(),
                           ParamEntry("all_reduce", 64, R"(, "startTime_ns": 3e6)"), ParamWait()}));
  const std::string late = "--trace-path late.json --ranks 2 ";
  EXPECT_THAT(Succeed(With(late + "--colls-per-batch 1")), HasSubstr("of 2 batches"));
  EXPECT_THAT(Succeed(With(late + "--colls-per-batch 2 --use-timestamp")),
              ContainsRegex("of 1 batches\n.*\n +3\\.0[0-4] "));
  EXPECT_THAT(Succeed(With(late + "--colls-per-batch -1")), Not(HasSubstr("Batch")));
}

TEST_F(ReplayCommand, WritesReplayedTracesThatCanBeReplayed) {
  Succeed(With("--output-path= --quiet"));
  Succeed(With("--output-path --quiet"));
  EXPECT_THAT(List(), ElementsAre("job.txt", "net", "out", "t"));
  Succeed(With("--output-path some --output-ranks 1:2"));
  EXPECT_THAT(List("some"), ElementsAre(".railyard-files", "replayedCommsPerf.rank1.json",
                                        "replayedCommsPerf.rank2.json"));
  const auto entry = nlohmann::json::parse(Contents("some/replayedCommsPerf.rank1.json")).at(0);
  EXPECT_EQ(entry["in_msg_size"], 1024);
  EXPECT_EQ(entry["marker_stack"], "grad");
  EXPECT_GE(entry["global_latency_us"], entry["latency_us"]);
  Succeed(With("--output-path all"));
  EXPECT_THAT(Succeed(With("--trace-path all")), ContainsRegex("all_reduce +1 .* 1\\.000\n"));
  ExpectRefusal(With("--output-path x --output-ranks 4"), "--output-ranks");
}

TEST_F(ReplayCommand, ShowsWhatAProfileMeasured) {
  m_folder.Write("k.json", KinetoTrace(0, 2, {KinetoKernel{0, 123.5, 1, "allreduce", 256}.Text()}));
  const ProcessResult result = Type(With("--trace-path k.json --trace-type et"));
  EXPECT_THAT(result.out, ContainsRegex("all_reduce +1 +[0-9.]+ +123\\.50"));
  EXPECT_THAT(result.err, HasSubstr("read as kineto"));
  EXPECT_THAT(Lines("out/collectives.csv").at(1), ::testing::EndsWith(",123.500000"));
}

TEST_F(ReplayCommand, TakesChakrasGroupsFromAFile) {
  m_folder.Write("c.0.et", ChakraTrace({{.type = ChakraRecord::kCollective,
                                         .attributes = {{"comm_type", 0}, {"comm_size", 4096}},
                                         .group = "3"}}));
  m_folder.Write("groups.json", R"({"3": [0, 1]})");
  ExpectRefusal(With("--trace-path c.0.et"), "record 2: the trace does not list the members");
  EXPECT_EQ(BytesWith("--trace-path c.0.et --comm-group-configuration groups.json"), 2 * 4096);
}

TEST_F(ReplayCommand, ChangesWhatTheTraceSendsAndComputes) {
  EXPECT_EQ(BytesWith("--allow-ops all_reduce --bitwidth 8"), kReduceBytes / 4);
  m_folder.Write("v.json", JsonList({ParamEntry("all_to_allv", 90, R"(, "in_split": [0, 90])")}));
  EXPECT_THAT(Succeed(With("--trace-path v.json --rebalance-policy equal")), HasSubstr("360 B"));
  ExpectRefusal(With("--rebalance-policy random"), "expected equal");
  m_folder.Write("g.json", R"([{"compute": "gemm", "dtype": "half", "mm_dim": 1000}])");
  EXPECT_EQ(TimeWith("--trace-path g.json --gpu-tflops 2"), 1000);
  EXPECT_EQ(TimeWith("--trace-path g.json --gpu-memory-gbs 3"), 2000);
}

TEST_F(ReplayCommand, TheThresholdSparesOnlyASmallAllToAllV) {
  // Each of two ranks sends the other 1,024 elements.
  m_folder.Write("v.json", JsonList({ParamEntry("all_to_allv", 2048)}));
  const std::string exchange = "--trace-path v.json --ranks 2 --bitwidth 8 ";
  EXPECT_THAT(Type(With(exchange)).err, ContainsRegex("no operation is quantised.*33554432"));
  EXPECT_EQ(BytesWith(exchange + "--quant-threshold 2049"), 2 * 4096);
  EXPECT_EQ(BytesWith(exchange + "--quant-threshold 2048"), 2 * (1024 + 32 * 8));
  EXPECT_EQ(BytesWith(exchange + "--quant-threshold 0 --quant-a2a-embedding-dim 256"),
            2 * (1024 + 4 * 8));
  EXPECT_THAT(Type(With("--bitwidth 16 --quant-threshold 9999")).err, Not(HasSubstr("--bitwidth")));
  EXPECT_EQ(Summary("out")["network"]["bytes_delivered"], (kReduceBytes + kExchangeBytes) / 2);
}

TEST_F(ReplayCommand, ReplacesAnEarlierRunsReplayedTracesButNotItsOwnInput) {
  Succeed(With("--output-path perf"));
  ExpectRefusal(With("--trace-path perf --output-path perf --output-ranks 0"), "this is an input");
  EXPECT_EQ(List("perf").size(), 1 + 4);
  m_folder.Write("perf/mine.json", "[]");
  Succeed(With("--output-path perf --use-one-trace --ranks 2"));
  EXPECT_THAT(List("perf"),
              ElementsAre(".railyard-files", "mine.json", "replayedCommsPerf.rank0.json",
                          "replayedCommsPerf.rank1.json"));
}

TEST_F(ReplayCommand, SaysWhatDoesNotApplyToAProfileOrADryRun) {
  m_folder.Write("k.json", KinetoTrace(0, 2, {KinetoKernel{0, 9, 1, "allreduce", 256}.Text()}));
  const std::string errors = Type(With("--trace-path k.json --output-path perf --gpu-tflops 9 "
                                       "--gpu-memory-gbs 9 --no-warm-up"))
                                 .err;
  EXPECT_THAT(errors, HasSubstr("leave out this trace's compute and dependencies"));
  EXPECT_THAT(errors, ContainsRegex("--gpu-tflops.*--gpu-memory-gbs.*--no-warm-up.* no effect"));
  EXPECT_THAT(Type(With("--output-path perf")).err, Not(HasSubstr("warning")));
  EXPECT_THAT(Type(With("--dry-run --num-replays 2 --bitwidth 8")).err,
              HasSubstr("--num-replays in a dry run, --bitwidth in a dry run, -n in a dry run"));
  EXPECT_THAT(Type(With("--dry-run --trace-type pytorch_et")).err, HasSubstr("and not as et"));
}

TEST_F(ReplayCommand, NamesTheEntryOrFlagBehindAContradiction) {
  m_folder.Write("v.json", JsonList({ParamEntry("all_to_allv", 100, R"(, "in_split": [10, 20])")}));
  EXPECT_THAT(
      Type(With("--trace-path v.json")).err,
      HasSubstr("v.json:1: the input split of all_to_allv adds up to 120 bytes, expected the 400"));
  const std::string init = R"({"comms": "init", "pg_id": 1, "global_ranks": [0, 1]})";
  m_folder.Write(
      "g.json", JsonList({init, init, R"({"comms": "init", "pg_id": 1, "global_ranks": [0, 2]})"}));
  ExpectRefusal(With("--trace-path g.json"), "g.json:3: group '1' is defined again");
  m_folder.Write("m.json",
                 JsonList({ParamMessage("send", 0, 1, 8), ParamMessage("recv", 0, 1, 8)}));
  ExpectRefusal(With("--trace-path m.json --max-msg-cnt 1"), "--max-msg-cnt 1 cuts each rank");
}

TEST_F(ReplayCommand, TakesACommandLineWrittenForParam) {
  const ProcessResult result = Type(
      With("--master-ip 127.0.0.1 --backend nccl --device cuda --log ERROR --c 1 --reuse-tensors "
           "--trace-type basic --profiler-num-replays 1 --profiler-num-replays-start 0"));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, ContainsRegex("--master-ip.*--reuse-tensors.* have no effect"));
}

TEST_F(ReplayCommand, RefusesBeforeWritingAnything) {
  ExpectRefusal(With("--trace-path nowhere"), "nowhere: there is no such file");
  ExpectRefusal(With("--trace-path scheme://t"), "this is a URL");
  m_folder.Write("t/rank2.json", JsonList({ParamEntry("broadcast", 1024)}));
  ExpectRefusal(With(""), "ranks 0 and 2 do not match");
  EXPECT_THAT(Type(With("--dry-run")).err, HasSubstr("a replay would be refused"));
}

TEST_F(ReplayCommand, ReplaysTheBundledTraceOnTheAnalyticalBackEnd) {
  const std::string trace = SourcePath("configs/traces/dlrm-8gpu.json");
  EXPECT_GT(TimeWith("--backend analytical --z 0 --trace-path " + trace), 0);
  EXPECT_EQ(Lines("out/collectives.csv").size(), 1 + 7);
}

}  // namespace
}  // namespace railyard::testing
