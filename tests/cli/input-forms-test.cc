// Each way to write an input gives what the plain way does, or is refused.

#include <string>

#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::HasSubstr;

class InputForms : public SimulationFixture {
 protected:
  InputForms() {
    WriteStar("star", 3, "40Gbps", "1us");
    m_folder.Write("two.txt", "2\n0 2 3 100 300000 0\n1 2 3 100 300000 0\n");
  }

  /// What a run simulated.
  nlohmann::json OutcomeOf(const std::string& arguments) const {
    Succeed("railyard " + arguments + " -o out");
    const nlohmann::json summary = Summary("out");
    return {summary["result"], summary["network"]};
  }

  nlohmann::json OutcomeUnder(const std::string& conf) const {
    m_folder.Write("a.conf", conf);
    return OutcomeOf("flows -n star -f two.txt -c a.conf");
  }
};

TEST_F(InputForms, AUnitAfterAValueCounts) {
  const nlohmann::json payload = OutcomeUnder("PACKET_PAYLOAD_SIZE 2048\n");
  EXPECT_NE(OutcomeUnder("PACKET_PAYLOAD_SIZE 2000\n"), payload);
  for (const std::string size : {"2 KiB", "2KiB", "2.048 kB, as tried", "2 kibibytes", "2 (KiB)",
                                 "2 (in KiB)", "2 in KiB", "2048 in all runs", "2048 E2E"}) {
    EXPECT_EQ(OutcomeUnder("PACKET_PAYLOAD_SIZE " + size + "\n"), payload) << size;
  }
  const nlohmann::json lossy = OutcomeUnder("ERROR_RATE_PER_LINK 0.02\n");
  EXPECT_GT(lossy[1]["drops"], 0);
  EXPECT_EQ(OutcomeUnder("ERROR_RATE_PER_LINK 2 %\n"), lossy);
  m_folder.Write("a.conf", "SIMULATOR_STOP_TIME 20 microsecs\n");
  EXPECT_EQ(Type("railyard flows -n star -f two.txt -c a.conf").status, 3);
}

TEST_F(InputForms, WhatWouldChangeAValueIsNeverTakenForANote) {
  for (const std::string line :
       {"PACKET_PAYLOAD_SIZE 2000 bits", "PACKET_PAYLOAD_SIZE 2 * 1024", "BUFFER_SIZE 300 KBs",
        "BUFFER_SIZE 300 packets", "ERROR_RATE_PER_LINK 0.5 per cent", "ERROR_RATE_PER_LINK 1 ppm",
        "FLOW_LOG_LIMIT 2 million", "SIMULATOR_STOP_TIME 2 hours", "RP_TIMER 50 Gbps",
        "ERROR_RATE_PER_LINK 1 e-3", "ERROR_RATE_PER_LINK 1 per million",
        "PACKET_PAYLOAD_SIZE 1000 + 24"}) {
    m_folder.Write("a.conf", "CC_MODE 1\n" + line + "\n");
    ExpectRefusal("railyard flows -n star -f two.txt -c a.conf", "a.conf:2: ");
  }
}

TEST_F(InputForms, AMapEndsAtItsCount) {
  const auto maps = [](const std::string& more) {
    return fmt::format(
        "KMIN_MAP 1 40Gbps 5{0}\nKMAX_MAP 1 40Gbps 20{0}\nPMAX_MAP 1 40Gbps 0.5{0}\n", more);
  };
  const nlohmann::json counted = OutcomeUnder(maps(""));
  EXPECT_GT(counted[1]["ecn_marks"], 0);
  EXPECT_EQ(OutcomeUnder(maps(" 40Gbps 1 10Gbps 1")), counted);
  EXPECT_THAT(Summary("out")["warnings"].dump(), HasSubstr("a.conf:1: the count of KMIN_MAP is 1"));
}

TEST_F(InputForms, ConfsAreReadInOrder) {
  m_folder.Write("first.conf", "PACKET_PAYLOAD_SIZE 500\nCC_MODE hpcc\n");
  m_folder.Write("second.conf", "PACKET_PAYLOAD_SIZE 1500\n");
  const nlohmann::json both = OutcomeOf("flows -n star -f two.txt -c first.conf -c second.conf");
  EXPECT_EQ(Summary("out")["warnings"].size(), 0);
  EXPECT_EQ(OutcomeUnder("PACKET_PAYLOAD_SIZE 1500\nCC_MODE hpcc\n"), both);
  EXPECT_NE(OutcomeUnder("PACKET_PAYLOAD_SIZE 1500\n"), both);
}

TEST_F(InputForms, AFlagThatTakesOneValueMayOnlyRepeatIt) {
  ExpectRefusal("railyard run -w job.txt -n net --topology star",
                "-n is given as 'net' and as 'star'");
  ExpectRefusal("railyard bench -n net --seed 1 --seed 2", "expected one value");
  ExpectRefusal("SimAI_simulator -w job.txt -w two.txt -n net", "expected one value");
  Succeed("SimAI_simulator -t 1 -w job.txt -n net -w job.txt -t 1");
}

TEST_F(InputForms, AnAxisOverridesAFlagOfAStudyUnderAnySpelling) {
  const std::string study = "command: flows\ntopology: star\nflags: {incast: 2, incast-size: ";
  m_folder.Write("s.yaml", study + "1kB}\ngrid: {flags.incast_size: [3kB]}\n");
  Succeed("railyard sweep s.yaml -o out");
  EXPECT_EQ(Summary("out/cases/" + List("out/cases").at(0))["network"]["bytes_delivered"], 6000);
  m_folder.Write("s.yaml", study + "[1kB, 2kB]}\n");
  ExpectRefusal("railyard sweep s.yaml", "s.yaml:3: incast-size is a list, expected one value");
}

TEST_F(InputForms, AHeaderMayCountTheTorsBeforeTheLinks) {
  const auto under = [&](const std::string& header) {
    m_folder.Write("tors", header + "\n3 4\n0 3 10Gbps 1us 0\n1 3 10Gbps 1us 0\n" +
                               "2 4 10Gbps 1us 0\n3 4 40Gbps 1us 0\n");
    return OutcomeOf("flows -n tors -f two.txt");
  };
  const nlohmann::json plain = under("5 2 4");
  EXPECT_EQ(under("5 2 2 4"), plain);
  EXPECT_EQ(Summary("out")["warnings"].size(), 0);
  EXPECT_EQ(under("5 2 2 4 10000000000 40000000000"), plain);
  EXPECT_EQ(under("5 2 4 9"), plain) << "another fork's number after the links";
}

TEST_F(InputForms, ABareNumberAfterDlrmIsTheLastBottomLayer) {
  const auto under = [&](const std::string& header) {
    m_folder.Write("dlrm.txt",
                   header +
                       "\n3\ntable -1 500 ALLTOALL 400000 500 ALLTOALL 400000 0 NONE 0 1\n"
                       "bottom -1 30000 NONE 0 30000 NONE 0 9000 ALLREDUCE 4096 1\n"
                       "top -1 9000 NONE 0 9000 NONE 0 9000 ALLREDUCE 4096 1\n");
    return OutcomeOf("run -n net -w dlrm.txt");
  };
  const nlohmann::json keyed = under("HYBRID_DLRM DLRM_LAST_BOTTOM_LAYER: 1");
  EXPECT_EQ(under("HYBRID_DLRM 1"), keyed);
  EXPECT_NE(under("HYBRID_DLRM"), keyed);
}

}  // namespace
}  // namespace railyard::testing
