#include "mpirun-fixture.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

using WithoutMpi = SimulationFixture;

TEST_F(WithoutMpi, TheBackEndSaysWhyNotAndTheOthersRun) {
  const std::filesystem::path program = m_folder.Path() / "bin/railyard";
  std::filesystem::create_directory(program.parent_path());
  std::filesystem::copy_file(ProgramPath("railyard"), program);
  std::filesystem::create_directory(m_folder.Path() / "lib");
  std::filesystem::copy(ProgramPath("../lib/libns3-gpu-fabric.so"), m_folder.Path() / "lib");
  const auto run = [&](const char* backend) {
    return RunProcess({program, "run", "-w", "job.txt", "-n", "net", "--backend", backend},
                      {m_folder.Path(), {{"LD_LIBRARY_PATH", m_folder.Path() / "lib"}}});
  };
  const ProcessResult refused = run("mpi");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("mpi is not available"), HasSubstr("libopenmpi-dev")));
  EXPECT_EQ(run("ns3").status, 0);
}

#ifdef RAILYARD_MPIRUN

class Mpi : public MpirunFixture {
 protected:
  /// The part of mpirun's command line that starts `count` processes.
  static std::string Ranks(int count, const std::string& command,
                           const std::string& launcher = "") {
    return fmt::format("-np {} {} {} {} --backend mpi -o out", count, launcher,
                       ProgramPath("railyard").string(), command);
  }

  /// Runs a command on four ranks, and then with no packets, in `model`. Both write the same files.
  ProcessResult RunBesideModel(const std::string& command, const std::string& modelFlags) const {
    ProcessResult result = Launch(Ranks(4, command));
    EXPECT_EQ(result.status, 0) << result.err;
    Succeed(fmt::format("railyard {} --backend analytical -o model {}", command, modelFlags));
    EXPECT_EQ(List("out"), List("model"));
    return result;
  }
};

TEST_F(Mpi, IsTheBackEndOfParamsOwnCommandLine) {
  const ProcessResult result =
      Launch(fmt::format("-np 2 {} bench --master-ip 127.0.0.1 --backend nccl --b 8 --e 64 "
                         "--collective all_to_all -o out",
                         ProgramPath("railyard").string()));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(Summary("out")["backend"], "mpi");
  EXPECT_THAT(result.err, ::testing::Not(HasSubstr("whole simulation")));
}

TEST_F(Mpi, RunsAWorkloadAndReallyWaitsForItsCompute) {
  m_folder.Write("real.txt",
                 "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 all_gpus: 4\n3\n"
                 "a -1 30000000 ALLREDUCE 262144 1000 NONE 0 0 ALLREDUCE 1048576 100\n"
                 "b -1 4000 ALLGATHER 65536 0 NONE 0 0 ALLTOALL 4096 0\n"
                 "c -1 4000 NONE 0 20000000 REDUCESCATTER 524288 0 ALLGATHER 2097152 0\n");
  const ProcessResult result = RunBesideModel("run -w real.txt --set SLOW_GPUS=3:2", "");
  const nlohmann::json summary = Summary("out");
  EXPECT_EQ(summary["network"], Summary("model")["network"]);
  EXPECT_EQ(Lines("out/collectives.csv").size(), Lines("model/collectives.csv").size());
  EXPECT_EQ(summary["backend"], "mpi");
  EXPECT_EQ(summary["result"]["ranks"], 4);
  EXPECT_GT(summary["result"]["time_us"].get<double>(), 100'000);
  EXPECT_GT(result.wallSeconds * 1e6, summary["result"]["time_us"].get<double>());
  EXPECT_EQ(Lines("out/EndToEnd.csv").size(), Lines("model/EndToEnd.csv").size());
  EXPECT_EQ(result.out.find("Iteration time"), result.out.rfind("Iteration time"));
}

TEST_F(Mpi, BenchChecksTheValuesOfEveryCollective) {
  RunBesideModel(
      "bench --c 1 --b 64K --e 64K --n 1 --w 0 --collective all_reduce,all_gather,reduce_scatter,"
      "all_to_all,all_to_allv,broadcast,reduce,gather,scatter,barrier,incast,multicast",
      "--ranks 4");
  const nlohmann::json check = Summary("out")["result"]["check"];
  EXPECT_EQ(check, Summary("model")["result"]["check"]);
  EXPECT_GE(check["results"], 32);
  EXPECT_EQ(check["faults"], 0);
  EXPECT_EQ(Lines("out/bench.csv").size(), 13U);
}

TEST_F(Mpi, CarriesNcclsSlicesThroughEveryCollective) {
  const ProcessResult result = Launch(
      Ranks(4,
            "bench --c 1 --sizes 64,1M --n 1 --w 0 --set NCCL_BUFFSIZE=32K --set NCCL_PROTO=Simple "
            "--set NCCL_MAX_NCHANNELS=2 --set NCCL_ALGO=allreduce:Tree --collective "
            "all_reduce,all_gather,"
            "reduce_scatter,all_to_all,all_to_allv,broadcast,reduce,gather,scatter"));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_GE(Summary("out")["result"]["check"]["results"], 60);
  EXPECT_THAT(Contents("out/bench.csv"), HasSubstr("tree/Simple"));
}

TEST_F(Mpi, ReplaysATraceWhoseTimesThenStandBesideAModel) {
  m_folder.Write("trace.json",
                 JsonList({ParamEntry("all_reduce", 4096), ParamMessage("send", 3, 1, 100),
                           ParamMessage("recv", 3, 1, 100), ParamEntry("all_to_all", 4096)}));
  const std::string replay = "replay --c 1 --trace-path trace.json";
  const ProcessResult warm = Launch(Ranks(4, replay + " --output-path real"));
  EXPECT_EQ(warm.status, 0) << warm.err;
  const std::uint64_t twoPasses = Summary("out")["network"]["bytes_delivered"];
  EXPECT_EQ(Lines("out/collectives.csv").size(), 1 + 3);
  EXPECT_EQ(List("real").size(), 1 + 4);
  EXPECT_THAT(Succeed("railyard replay --trace-path real -n net -o model"),
              HasSubstr("Replayed and measured on rank 0"));

  RunBesideModel(replay + " --no-warm-up", "--ranks 4");
  const std::uint64_t onePass = Summary("out")["network"]["bytes_delivered"];
  const std::uint64_t payload = Summary("model")["network"]["bytes_delivered"];
  EXPECT_EQ(payload, 9 * 16384 + 400);
  // The barriers add a few bytes.
  EXPECT_EQ(onePass / payload, 1);
  EXPECT_EQ(twoPasses / payload, 2);
}

TEST_F(Mpi, BenchCatchesOneFlippedBit) {
  const std::string bench = "bench --c 1 --b 64K --e 64K --n 1 --w 0 --collective all_reduce";
  const ProcessResult result =
      Launch(Ranks(3, bench) + " : " + Ranks(1, bench, "-x LD_PRELOAD=" RAILYARD_FLIP_A_BIT));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("the check failed"), HasSubstr("wrong data in block")));
  EXPECT_EQ(Summary("out")["result"]["check"]["faults"], 4);
}

TEST_F(Mpi, SpareProcessesStandBy) {
  const ProcessResult result = Launch(Ranks(3, "bench --ranks 2 --b 1K --e 1K --n 1 --c 1"));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(Lines("out/bench.csv").at(1), HasSubstr("all_reduce,2,1024,"));
}

TEST_F(Mpi, AnErrorOnOneRankEndsAll) {
  WriteCollective("four.txt", 4, "ALLREDUCE", 4096);
  WriteCollective("other.txt", 4, "ALLREDUCE", 8192);
  for (const auto& [file, cause] : {std::pair{"missing.txt", "missing.txt: cannot read"},
                                    {"other.txt", "rank 3 has a job of 4 ranks"}}) {
    const ProcessResult result =
        Launch(Ranks(3, "run -w four.txt") + " : " + Ranks(1, std::string("run -w ") + file));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(m_folder.Path() / "out/summary.json"));
  }
}

TEST_F(Mpi, RanksThatWaitForEachOtherAreReported) {
  const std::string bench = "bench --collective broadcast --b 1K --e 1K --n 1 --w 0 --root ";
  const ProcessResult result = Launch(Ranks(1, bench + "1") + " : " + Ranks(1, bench + "0"));
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, AllOf(HasSubstr("deadlocked"), HasSubstr("rank 0 waits in broadcast"),
                                HasSubstr("rank 1 waits in broadcast")));
}

TEST_F(Mpi, AnInterruptOfOneRankStopsThoseThatCompute) {
  m_folder.Write("long.txt", "DATA\n1\nhour -1 3600000000000 NONE 0 0 NONE 0 0 ALLREDUCE 64 0\n");
  // The folder appears once rank 0 catches signals.
  m_folder.Write("interrupt.sh",
                 "(until [ -d out ]; do sleep 0.05; done; kill -TERM $$) &\nexec \"$@\"\n");
  const std::string run = "run -w long.txt";
  const ProcessResult result = Launch(Ranks(1, run, "sh interrupt.sh") + " : " + Ranks(1, run));
  EXPECT_EQ(result.status, 130) << result.err;
  EXPECT_EQ(Summary("out")["complete"], false);
}

#endif

}  // namespace
}  // namespace railyard::testing
