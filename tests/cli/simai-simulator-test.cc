#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using SimaiSimulator = SimulationFixture;

TEST_F(SimaiSimulator, WritesWhereSimaiDoesWhatRailyardRunWrites) {
  m_folder.Write("a.conf", "L2_ACK_INTERVAL 1\nFCT_OUTPUT_FILE no/such/folder/llama_fct.txt\n");
  const ProcessOptions options{.environment = {{"AS_SEND_LAT", "3"}}};
  Succeed("SimAI_simulator -t 16 -w job.txt -n net -c a.conf", options);
  EXPECT_THAT(List(),
              ElementsAre(".railyard-files", "a.conf", "job.txt", "llama_fct.txt",
                          "ncclFlowModel_EndToEnd.csv",
                          "ncclFlowModel_test1_dimension_utilization_0.csv", "net", "pfc.txt"));
  Succeed(
      "railyard run --model simai -w job.txt -n net -c a.conf --set AS_SEND_LAT=3 "
      "--set SERIALISATION_ROUNDING=ns -o out");
  EXPECT_EQ(Contents("ncclFlowModel_EndToEnd.csv"), Contents("out/EndToEnd.csv"));
  EXPECT_EQ(Contents("llama_fct.txt"), Contents("out/llama_fct.txt"));
  EXPECT_THAT(Contents("ncclFlowModel_test1_dimension_utilization_0.csv"),
              HasSubstr(",100.000000,"));
}

TEST_F(SimaiSimulator, PrintsTheLinesThatScriptsLookFor) {
  WritePair();
  WriteCollective("two.txt", 2, "ALLREDUCE", 65536);
  const std::string out = Succeed("SimAI_simulator -w two.txt -n pair");
  const double endUs = std::stod(Split(Lines("ncclFlowModel_EndToEnd.csv").back(), ',').back());
  EXPECT_THAT(out, AllOf(ContainsRegex("^maxRtt=4[0-9]{3} maxBdp=2[0-9]{5}\nRunning Simulation.\n"),
                         HasSubstr("\npass: 0 finished at time: "),
                         HasSubstr("\nid: only ,Total cycles spent on fwd pass compute: 1000\n"),
                         HasSubstr(fmt::format("\nall passes finished at time: {:.0f}, id of first "
                                               "layer: only\n",
                                               endUs * 1000)),
                         HasSubstr("\nTotal streams finished: 1\n"),
                         HasSubstr("\nAll data sent from node 1 is 65536\n"),
                         HasSubstr("\nAll data received by node 0 is 65536\n")));
}

TEST_F(SimaiSimulator, RefusesBadInputBeforeWriting) {
  ExpectRefusal("SimAI_simulator -w job.txt -n net -g 8", "unknown flag '-g'");
  ExpectRefusal("SimAI_simulator -w job.txt -n net -c missing.conf", "missing.conf: cannot read");
}

}  // namespace
}  // namespace railyard::testing
