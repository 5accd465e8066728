#include <cmath>

#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

/// Sizes are whole GiB and bandwidths round, so that every time can be worked out by hand.
class Analytical : public SimulationFixture {
 protected:
  enum Column { Dp, DpEp, Tp, Ep, Pp, Bubble, Compute, Exposed, Total };

  static constexpr const char* kSimaiForm =
      "test\nTP:\nallreduce,: 100\nallgather,: 50\nreducescatter,: 50\nalltoall,: null\n"
      "DP:\nallreduce,: 25\nEP:\nallgather,: 10\nalltoall,: 20\nPP:\nbusbw: 40";

  Analytical() {
    m_folder.Write("bw.yaml", kSimaiForm);
    WriteRows("moe.txt", "2 ep: 4 pp: 2 vpp: 2 ga: 5 all_gpus: 32 pp_comm: 1073741824",
              {"embedding_layer -1 1000000 ALLREDUCE 1073741824 0 NONE 0 0 ALLREDUCE 1073741824 9",
               "experts -1 2000000 ALLTOALL_EP 1073741824 3000000 REDUCESCATTER 1073741824 4000000 "
               "ALLGATHER_DP_EP 1073741824 9"});
  }

  void WriteRows(const std::string& name, const std::string& degrees,
                 const std::vector<std::string>& rows) const {
    std::string text = fmt::format(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: {}\n{}\n", degrees, rows.size());
    for (const std::string& row : rows) text += row + "\n";
    m_folder.Write(name, text);
  }

  /// The microseconds of line 2, by Column.
  std::vector<double> Overview(const std::string& name) const {
    const std::vector<std::string> cells = Split(Lines(name).at(1), ',');
    std::vector<double> values;
    for (std::size_t i = 1; i < cells.size(); ++i) values.push_back(std::stod(cells[i]));
    return values;
  }

  std::vector<double> Estimate(const std::string& flags) const {
    Succeed("railyard analytical -o out " + flags);
    return Overview("out/EndToEnd.csv");
  }

  /// The time of one collective, in the forward column, or in the weight gradient's if it is DP.
  double TimeOf(const std::string& degrees, const std::string& collective, std::uint64_t bytes,
                const std::string& flags, bool isDp = false) const {
    const std::string step = fmt::format("0 {} {}", collective, bytes);
    WriteRows("one.txt", degrees,
              {fmt::format("row -1 {} 0 NONE 0 {} 0", isDp ? "0 NONE 0" : step,
                           isDp ? step : "0 NONE 0")});
    return Estimate("-w one.txt " + flags)[Exposed];
  }

  static constexpr std::uint64_t kGib = 1 << 30;
};

TEST_F(Analytical, FollowsSimaisFormulas) {
  // dp is 8 and DP_EP groups have 2. The experts' input gradient is booked under EP.
  EXPECT_THAT(Estimate("-w moe.txt -busbw bw.yaml"),
              ElementsAre(70000, 50000, 10000, 37500 + 10000, 0, (9000 + 47500) / 10, 10000, 177500,
                          193150));
  EXPECT_THAT(Lines("out/EndToEnd.csv"),
              ElementsAre(HasSubstr("File name, "),
                          HasSubstr("moe-tp2-pp2-dp8-ga5-ep4-NVL8-DP0-, 70000 (36.24%), "),
                          ::testing::EndsWith("ig total comm,algbw,busbw"),
                          "embedding_layer,Analytical_test,1000,0,0,10000,70000,0,10000,100.00,"
                          "100.00,70000,14.29,25.00,0,-nan,0.00",
                          HasSubstr("experts,")));
  const nlohmann::json result = Summary("out")["result"];
  EXPECT_NEAR(result["time_us"].get<double>(), 193150, 0.1);
  EXPECT_NEAR(result["bubble_us"].get<double>(), 5650, 0.1);
  EXPECT_EQ(Estimate("-w moe.txt -busbw bw.yaml --gpus 64")[Dp], 75000);
}

TEST_F(Analytical, OverlapsHideTheirShareUnderEverySpelling) {
  for (const char* flags :
       {"-dp_o 0.5 -tp_o 0.25 -ep_o 1 -pp_o 0.75",
        "--dp-overlap-ratio 0.5 --tp-overlap-ratio 0.25 --ep-overlap-ratio 1 --pp-overlap-ratio "
        ".75",
        "--dp_overlap 0.5 --tp_overlap 0.25 --ep_overlap 1 --pp_overlap 0.75"}) {
    EXPECT_THAT(Estimate(std::string("--workload moe.txt --bus-bandwidth bw.yaml ") + flags),
                ElementsAre(35000, 25000, 7500, 0, 125000, 5650, 10000, 67500, 208150));
  }
}

TEST_F(Analytical, ReadsTheBandwidthsHoweverTheyAreWritten) {
  const std::vector<double> expected = Estimate("-w moe.txt -busbw bw.yaml -pp_o 0");
  for (const char* text :
       {"TP: {all_reduce: 100, allgather: 5e1}\nDP: {allreduce: 25, alltoall: ~}\n"
        "EP: {allgather: 10, alltoall: '20'}\nPP: {busbw: 40}\n",
        "---\ntp:\n  allreduce: 100 # measured\n  allgather: 50\ndp:\n  allreduce: 25\n"
        "ep:\n  allgather: 10\n  alltoall: 20\npp:\n  busbw: 40\n",
        "\xEF\xBB\xBFmy cluster\r\nTP:\r\n  allreduce,: 100\r\n\tallgather: 50 \r\n\r\n# a "
        "note\r\nDP:\r\n"
        "allreduce:25\r\nEP:\r\nallgather,: 10\r\nalltoall,: 20\r\nPP:\r\nbusbw: 40\r\n",
        "# measured\n\n---\nmy cluster\nTP:\nallreduce,: 100\nallgather,: 50\nDP:\nallreduce,: 25\n"
        "EP:\nallgather,: 10\nalltoall,: 20\nPP:\nbusbw: 40\n",
        kSimaiForm + 5}) {
    m_folder.Write("other.yaml", text);
    EXPECT_EQ(Estimate("-w moe.txt -busbw other.yaml -pp_o 0"), expected) << text;
  }
}

TEST_F(Analytical, RefusesBadInputBeforeWriting) {
  const std::string start = "railyard analytical -w moe.txt ";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"t\nTP:\nallreduce,: null", "bad.yaml:3: TP allreduce is null"},
           {"t\nTP:\nallreduce,: 9",
            "DP allreduce is missing, expected GiB/s above 0, because the "
            "DP all_reduce at moe.txt:3 needs it"},
           {"t\nTP:\nallreduce,: fast", "bad.yaml:3: "},
           {"TP:\n  allgather: 1\n  allreduce: [1, 2]", "bad.yaml:3: "},
           {"TP:\n  allreduce: -4", "bad.yaml:2: "},
           {"TP: {allreduce: 4", "bad.yaml:1: "},
           {"t\nallreduce: 4", "bad.yaml:2: 'allreduce' is in no section"},
           {"", "gives no bandwidth"}}) {
    m_folder.Write("bad.yaml", text);
    ExpectRefusal(start + "-busbw bad.yaml", cause);
  }
  ExpectRefusal(start + "-busbw bw.yaml -n net", "expected one of them");
  ExpectRefusal(start + "-busbw bw.yaml -g 2", "need 4 GPUs");
  ExpectRefusal(start + "-busbw bw.yaml -g 8", "moe.txt:4: the row uses DP_EP groups");
  for (const std::string flag : {"-dp_o 2", "-g_p_s 0", "-v 2", "-l fr", "-g_type V100", "-nv 0",
                                 "-nic_t cx1", "-n_p_s 0"}) {
    ExpectRefusal(start + flag, Split(flag, ' ')[0] + ": ");
  }
}

TEST_F(Analytical, WarnsOfTheFaultsThatItKeeps) {
  m_folder.Write("odd.yaml", std::string(kSimaiForm) + "\nTP:\nreducescatter: 7\nalgather: 1\n");
  EXPECT_THAT(Type("railyard analytical -w moe.txt -busbw odd.yaml -g_p_s 32 -nv 5").err,
              AllOf(HasSubstr("moe.txt:4: every DP_EP all_gather costs nothing on a single server"),
                    HasSubstr("every DP all_reduce is timed by TP allreduce, not DP allreduce"),
                    HasSubstr("is timed by TP allgather, not TP reducescatter"),
                    HasSubstr("odd.yaml:16: unknown key 'algather'"),
                    HasSubstr("-nv has no effect with -busbw")));
  EXPECT_EQ(Estimate("-w moe.txt -busbw bw.yaml --gpus-per-server 1")[Ep], 10000);
}

TEST_F(Analytical, NamesItsResultsAsSimaiDoes) {
  const std::string name = "A100-gpt_7B-world_size64-tp4-pp2-ep1-gbs100-mbs2-seq2048-MOE-False.txt";
  m_folder.Write(name, Contents("moe.txt"));
  const std::string start = "SimAI_analytical -w " + name;
  EXPECT_THAT(Succeed(start + " -busbw bw.yaml -dp_o 0.5"),
              AllOf(HasSubstr("id: experts ,Total cycles spent on fwd pass comm: 37500\n"),
                    ::testing::EndsWith("SimAI-Analytical finished.\n")));
  Succeed(start + " -busbw bw.yaml -r test- -v");
  Succeed(start + " -busbw bw.yaml --result sub/");
  Succeed(start + " -nic 48.5 -v 0");
  Succeed(start + " -nic 48.5 -r_f later -r a-");
  Succeed("railyard analytical -w moe.txt -busbw bw.yaml -r own-");
  EXPECT_THAT(List("results"),
              ElementsAre(".railyard-files",
                          "A100-gpt_7B-tp4-pp2-dp8-ga6-ep1-NVL8-388.0G-DP0.0-EndToEnd.csv",
                          "A100-gpt_7B-tp4-pp2-dp8-ga6-ep1-NVL8-DP0.5-EndToEnd.csv", "later",
                          "own-EndToEnd.csv", "own-scenario.yaml", "own-summary.json", "sub",
                          "test-EndToEnd.csv", "test-chart.html"));
  EXPECT_THAT(
      List("results/sub"),
      ElementsAre(".railyard-files", "A100-gpt_7B-tp4-pp2-dp8-ga6-ep1-NVL8-DP0-EndToEnd.csv"));
  EXPECT_THAT(List("results/later"), ElementsAre(".railyard-files", "a-EndToEnd.csv"));
}

TEST_F(Analytical, ChartsWithoutScriptsAndEscapesTheName) {
  Estimate("-v -w moe.txt -busbw bw.yaml -r <b>&");
  EXPECT_THAT(Contents("out/chart.html"),
              AllOf(HasSubstr("&#60;b&#62;&#38;"), HasSubstr(">70000 µs<"), HasSubstr(">36.24%<"),
                    Not(HasSubstr("<b>")), Not(HasSubstr("<script")), Not(HasSubstr("http"))));
  Estimate("-w moe.txt -busbw bw.yaml --visual 1 --lang ja");
  EXPECT_THAT(Contents("out/chart.html"), HasSubstr("合計時間"));
}

TEST_F(Analytical, TheLaterFlagsDescribeTheServers) {
  EXPECT_EQ(TimeOf("8", "ALLREDUCE", kGib, "-g 8 -nv 350"), 5000);
  EXPECT_EQ(TimeOf("4", "ALLREDUCE", kGib, "-g 8 -g_type a100"), 6250);
  // Across servers the NICs limit a ring, until 8/7 of NVLink does.
  EXPECT_EQ(TimeOf("16", "ALLGATHER", kGib, "-g 16 -nv 350 -nic 25 -n_p_s 3"), 12500);
  EXPECT_EQ(TimeOf("16", "ALLGATHER", 4 * kGib, "-g 16 --nvlink 175 --nic_busbw 50"), 18750);
  EXPECT_EQ(TimeOf("8", "ALLREDUCE", 47 * kGib, "-g 16 -nic_t cx6", true), 2'000'000);
  EXPECT_EQ(TimeOf("8", "ALLREDUCE", kGib, "-g 16 -nic 50 --nic_per_server 4", true), 40000);
  // Half of an all-to-all on two servers leaves by a GPU's one NIC.
  EXPECT_EQ(TimeOf("2 ep: 8", "ALLTOALL_EP", kGib, "-g 16 -nic 50"), 10000);
  EXPECT_EQ(TimeOf("16", "ALLREDUCE", 4096, "-g 16 -nic 50"), 66);
  EXPECT_EQ(TimeOf("6", "ALLREDUCE", 4096, "-g 6 -nic 50"), std::round(13.5));
  EXPECT_EQ(Estimate("-w moe.txt -nic 50 -pp_o 0.5")[Pp], 200000);
}

// As SimAI's inference simulator, Vidur, calls it.
TEST_F(Analytical, WithNoBandwidthsAnH100sAreTaken) {
  const ProcessResult run = Type("SimAI_analytical -w moe.txt -g 32 -g_p_s 8 -r analytical_");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("no bandwidths are given"));
  EXPECT_EQ(Overview("results/analytical_EndToEnd.csv"),
            Estimate("-w moe.txt -nv 370.8 -nic 48.5"));
}

TEST_F(Analytical, SaysWhatTheBubbleIsUnderTheScheduleOfARun) {
  // Each of 4 stages has 2 micro-batches of 3 ms, so 1F1B takes (2 + 3) x 3 ms.
  const std::string row = "layer -1 500000 NONE 0 1000000 NONE 0 0 NONE 0 0";
  WriteRows("w.txt", "1 pp: 4 vpp: 2 ga: 2 all_gpus: 4 pp_comm: 8", {row, row, row, row});
  EXPECT_THAT(Succeed("railyard analytical -w w.txt -nv 100 -o out"),
              AllOf(HasSubstr("interleaved schedule with 2 chunks"),
                    HasSubstr("it would be 9 ms and the iteration 15 ms")));
  EXPECT_EQ(Overview("out/EndToEnd.csv")[Bubble], 4500);
  Succeed("railyard run -w w.txt -n net -o run");
  EXPECT_NEAR(Summary("run")["result"]["time_us"].get<double>(), 15'000, 300);
}

TEST_F(Analytical, UsesRatioTablesWhereThereAreAny) {
  const std::string flags = "-g 16 -nv 100 -nic 1";
  EXPECT_EQ(TimeOf("2", "ALLGATHER", 2 * kGib, flags), 10000);
  EXPECT_THAT(Summary("out")["warnings"].dump(), HasSubstr("every ratio is 1"));
  const std::string folder = "astra-sim-alibabacloud/inputs/ratio";
  std::filesystem::create_directories(m_folder.Path() / folder);
  for (const auto& [name, small] : {std::pair{"nic", 0.2}, {"nvlink", 0.4}, {"ata", 0.1}}) {
    m_folder.Write(fmt::format("{}/{}_ratio.csv", folder, name),
                   fmt::format("Size,1 Node\n{0},{2},{2},,,,,,,0.5,\n{1},0.8,0.8,,,,,,,,\n", kGib,
                               3 * kGib, small));
  }
  EXPECT_EQ(TimeOf("2", "ALLGATHER", 2 * kGib, flags), 10000 * 0.8 / 0.5);
  EXPECT_EQ(TimeOf("2", "ALLGATHER", 4 * kGib, flags), 20000);
  EXPECT_EQ(TimeOf("2", "ALLTOALL", kGib / 2, flags), 2500 * 8);
  EXPECT_EQ(TimeOf("16", "ALLGATHER", kGib, "-g 16 -nv 87.5 -nic 50"), 9375 * 2);
  EXPECT_EQ(TimeOf("8 ep: 2", "ALLTOALL_EP", kGib, flags), 500'000 * 2);
  ExpectRefusal("railyard analytical -w moe.txt -nv 1 --ratio-tables .", "nic_ratio.csv: ");
}

TEST_F(Analytical, MeasuresWhatSimaisPacketLevelThenTakes) {
  WriteRows("w.txt", "4 all_gpus: 8",
            {"a -1 0 ALLGATHER 4194304 0 NONE 0 0 ALLREDUCE 8388608 0",
             "b -1 0 ALLTOALL 2097152 0 NONE 0 0 NONE 0 0"});
  const std::vector<double> measured = Estimate("-w w.txt -n net --set AS_SEND_LAT=2");
  Succeed("railyard run --model simai -w w.txt -n net --set AS_SEND_LAT=2 -o packets");
  EXPECT_THAT(measured, Pointwise(DoubleNear(1.5), Overview("packets/EndToEnd.csv")));
  EXPECT_EQ(Estimate("-w w.txt -g_p_s 4 -busbw out/busbw.yaml"), measured);
  EXPECT_GT(Estimate("-w w.txt -n net --set AS_SEND_LAT=2 --measure-bytes 64K")[Total],
            2 * measured[Total]);
  EXPECT_THAT(Type("railyard analytical -w w.txt -n net -g 64").err,
              HasSubstr("DP groups have 16 GPUs, and are measured with 2"));
  ExpectRefusal("railyard analytical -w moe.txt -n net", "cannot be measured on 8 GPUs");
}

TEST_F(Analytical, MeasuresUnderAConfAndReplacesAllButTheBandwidths) {
  WriteRows("w.txt", "8 all_gpus: 8", {"a -1 0 ALLGATHER 1048576 0 NONE 0 0 NONE 0 0"});
  m_folder.Write("small.conf", "PACKET_PAYLOAD_SIZE 500\n");
  const double usual = Estimate("-w w.txt -n net")[Total];
  const double small = Estimate("-w w.txt -n net -c small.conf -v")[Total];
  EXPECT_NE(small, usual);
  EXPECT_EQ(Estimate("-w w.txt -n net --set PACKET_PAYLOAD_SIZE=500 -v")[Total], small);
  Estimate("-w w.txt -g_p_s 4 -busbw out/busbw.yaml");
  EXPECT_THAT(List("out"), ElementsAre(".railyard-files", "EndToEnd.csv", "busbw.yaml",
                                       "scenario.yaml", "summary.json"));
  EXPECT_EQ(Estimate("-w w.txt -n net")[Total], usual);
}

TEST_F(Analytical, QuietLeavesTheWarningsAndTheFiles) {
  const std::string command = "railyard analytical -w moe.txt -busbw bw.yaml -nv 5 -o ";
  EXPECT_NE(Succeed(command + "loud"), "");
  const ProcessResult result = Type(command + "out --quiet");
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("-nv has no effect"));
  EXPECT_EQ(Contents("out/EndToEnd.csv"), Contents("loud/EndToEnd.csv"));
}

TEST_F(Analytical, MatchesSimaisPublishedExample) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const std::string command =
      fmt::format("SimAI_analytical -w {} -g 9216 -g_p_s 8 -r test- -busbw {}",
                  ReferencePath("simai/workloads/workload_analytical.txt").string(),
                  ReferencePath("simai/configs/busbw.yaml").string());
  Succeed(command);
  EXPECT_THAT(Overview("results/test-EndToEnd.csv"),
              ElementsAre(20590, 1150000, 351406, 843749, 0, 325648, 4542795, 2365746, 7234189));
  EXPECT_EQ(
      Lines("results/test-EndToEnd.csv").at(3),
      "grad_gather,Analytical_test,0,0,0,0,6863,0,0,-nan,0.00,6863,380.99,380.00,0,-nan,0.00");
  Succeed(command + " -pp_o 0");
  EXPECT_THAT(
      Overview("results/test-EndToEnd.csv"),
      ElementsAre(20590, 1150000, 351406, 843749, 1894736, 325648, 4542795, 2365746, 9128925));
}

}  // namespace
}  // namespace railyard::testing
