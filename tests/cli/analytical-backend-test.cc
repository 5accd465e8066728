#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class AnalyticalBackend : public SimulationFixture {
 protected:
  AnalyticalBackend() {
    Succeed("railyard topo -g 8 -gps 4 -psn 2 -o flat");
    Succeed("railyard topo -g 8 -gps 8 -psn 2 -o server");
  }

  double TimeUs(const std::string& command) const {
    Succeed("railyard " + command + " -o out");
    return Summary("out")["result"]["time_us"].get<double>();
  }

  /// Runs one collective on eight GPUs, and gives its time over that with packets.
  double ShareOfPacketsTime(const std::string& collective, const std::string& flags) const {
    WriteCollective("one.txt", 8, collective, 32 << 20);
    const double packets = TimeUs("run -w one.txt " + flags);
    const nlohmann::json bytes = Summary("out")["network"]["bytes_delivered"];
    const double analytical = TimeUs("run --backend analytical -w one.txt " + flags);
    EXPECT_EQ(Summary("out")["network"]["bytes_delivered"], bytes) << collective << " " << flags;
    return analytical / packets;
  }
};

TEST_F(AnalyticalBackend, AgreesWithPacketsWhereNothingIsCongested) {
  // Headers, and the storing of a packet at each switch, are left out.
  EXPECT_NEAR(ShareOfPacketsTime("ALLREDUCE", "-n flat"), 1, 0.05);
  EXPECT_NEAR(ShareOfPacketsTime("REDUCESCATTER", "-n net"), 1, 0.05);
  // NVLink's take up to a fifth of its rate, and equal shares can leave 5% of it unused.
  for (const char* collective : {"ALLGATHER", "ALLTOALL", "ALLREDUCE"})
    EXPECT_NEAR(ShareOfPacketsTime(collective, "-n server"), 0.925, 0.125) << collective;
  EXPECT_THAT(List("out"), ElementsAre("EndToEnd.csv", "collectives.csv", "report.html",
                                       "report.json", "scenario.yaml", "summary.json"));
}

TEST_F(AnalyticalBackend, AgreesWithPacketsOnSimaisAlgorithms) {
  for (const auto& [collective, flags] : std::vector<std::pair<std::string, std::string>>{
           {"ALLREDUCE", "-n flat"},
           {"ALLGATHER", "-n server"},
           {"REDUCESCATTER", "-n net --set AS_PXN_ENABLE=1"},
           {"ALLTOALL", "-n server"},
           {"ALLREDUCE", "-n server --set AS_NVLS_ENABLE=1"}}) {
    EXPECT_NEAR(ShareOfPacketsTime(collective, "--model simai " + flags), 1, 0.05)
        << collective << " " << flags;
  }
}

TEST_F(AnalyticalBackend, TakesItsClusterFromTheFlagsAndTheJob) {
  WriteCollective("one.txt", 2, "ALLGATHER", 2U << 30U);
  const std::string run = "run --backend analytical -w one.txt ";
  // A GiB goes each way, and the latencies at its start and end add under a percent.
  EXPECT_NEAR(TimeUs(run + "-nv 20"), 50'250, 250);
  EXPECT_NEAR(TimeUs(run + "-g_p_s 1 -nic 5 -n_p_s 2"), 100'500, 500);
  EXPECT_EQ(Summary("out")["result"]["ranks"], 2);
  const double usualUs = TimeUs(run);
  EXPECT_THAT(Summary("out")["warnings"].dump(), HasSubstr("370.8 GiB/s of NVLink"));
  EXPECT_NEAR(TimeUs(run + "-nv 370.8"), usualUs, 1e-3);
}

TEST_F(AnalyticalBackend, TimesSimaisChunksByTheClosedFormOnAllItsGpus) {
  WriteCollective("one.txt", 2, "ALLGATHER", 2U << 30U);
  const std::string run = "run --model simai --backend analytical -w one.txt ";
  // Compute, the send latency, a GiB each way, and a round trip.
  EXPECT_NEAR(TimeUs(run + "-nv 100"), 3 + 0.1 + 6 + 10000 + 0.1, 0.02);
  EXPECT_NEAR(TimeUs(run + "-g_p_s 1 -nic 10 -n_p_s 2"), 3 + 0.1 + 6 + 50000 + 2, 0.02);
  EXPECT_NEAR(TimeUs(run + "-g 4"), 1e6 / 370.8, 10);
  EXPECT_EQ(Summary("out")["result"]["ranks"], 4);
}

TEST_F(AnalyticalBackend, SaysWhatItCannotDo) {
  EXPECT_THAT(
      Type("railyard run --backend analytical -w job.txt -n net -nv 9 --set CC_MODE=3").err,
      ::testing::AllOf(HasSubstr("-nv has no effect with a topology"), HasSubstr("CC_MODE")));
  EXPECT_THAT(Type("railyard run -w job.txt -n net -g 8").err, HasSubstr("-g has no effect"));
  m_folder.Write("micro.txt", "MICRO\n1\nrow -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 64 1\n");
  ExpectRefusal("railyard run --backend analytical -w micro.txt", "expected -g N or -n TOPOLOGY");
  m_folder.Write("flows.txt", "1\n0 1 3 100 1000 0\n");
  ExpectRefusal("railyard flows --backend analytical -f flows.txt -n net", "has no packets");
}

}  // namespace
}  // namespace railyard::testing
