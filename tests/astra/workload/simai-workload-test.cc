#include <fstream>
#include <map>
#include <sstream>

#include "astra/workload/training/simai-workload.h"
#include "tests/support/files.h"
#include "workload-text.h"

namespace railyard {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::MakeWorkload;
using testing::ParseWorkload;
using testing::Rejects;

constexpr const char* kIdleRow = "1 NONE 0 1 NONE 0 1 NONE 0 1";

TEST(SimaiWorkload, ReadsEveryColumn) {
  Log log;
  const SimaiWorkload workload = ParseWorkload(
      "HYBRID_TRANSFORMER\n1\t\t\n\n"
      "mlp\t-1 3000000000 ALLTOALL_EP 12884901888 4  allgather 5 6 ReduceScatter_DP_EP 7 100",
      log);
  ASSERT_EQ(workload.rows.size(), 1);
  const SimaiRow& row = workload.rows[0];
  EXPECT_EQ(row.name, "mlp");
  EXPECT_EQ(row.line, 4);
  EXPECT_EQ(row.updateDelay, 100 * kNanosecond);
  using ::testing::FieldsAre;
  EXPECT_THAT(
      row.steps.values,
      ElementsAre(FieldsAre(3 * kSecond, CollectiveKind::AllToAll, GroupSuffix::Ep, 12ULL << 30U),
                  FieldsAre(4'000, CollectiveKind::AllGather, GroupSuffix::None, 5),
                  FieldsAre(6'000, CollectiveKind::ReduceScatter, GroupSuffix::DpEp, 7)));
  EXPECT_THAT(log.Warnings(), IsEmpty());
}

TEST(SimaiWorkload, ReadsHeaderKeysInAnyOrderAndSpelling) {
  for (const char* keys :
       {"model_parallel_NPU_group: 2 ep: 4 pp: 3 vpp: 5 ga: 6 all_gpus: 24 checkpoints: 2 0 1 "
        "checkpoint_initiates: 1 1 pp_comm 77",
        "\tpp_comm: 77.5 all_gpus:24 mode: 1 checkpoint_initiates: 1 1 checkpoints: 2 1 0 GA=6 "
        "vpp : 5 pp: 3 ep: 4 model_parallel_npu_group: 2"}) {
    Log log;
    const SimaiWorkload workload = MakeWorkload(
        std::string("HYBRID_TRANSFORMER_FWD_IN_BCKWD ") + keys, {kIdleRow, kIdleRow}, log);
    EXPECT_EQ(workload.tp, 2);
    EXPECT_EQ(workload.allGpus, 24);
    EXPECT_THAT((std::vector{workload.ep, workload.pp, workload.vpp, workload.ga}),
                ElementsAre(4, 3, 5, 6));
    EXPECT_EQ(workload.ppBytes, 77);
    EXPECT_THAT(workload.checkpoints, ElementsAre(0, 1));
    EXPECT_THAT(workload.checkpointInitiates, ElementsAre(1));
    EXPECT_THAT(log.Warnings(), IsEmpty());
  }
}

TEST(SimaiWorkload, WarnsOfDoubtfulHeaderKeys) {
  Log log;
  const SimaiWorkload workload = MakeWorkload(
      "HYBRID_TRANSFORMER ga: 0 all_gpu: 8 expert_parallel_npu_group: 4 checkpoints: 1 0 "
      "DLRM_LAST_BOTTOM_LAYER: 9 pp: 1 pp: 2",
      {kIdleRow}, log);
  EXPECT_THAT((std::vector{workload.ga, workload.ep, workload.pp}), ElementsAre(1, 4, 2));
  EXPECT_THAT(workload.checkpoints, IsEmpty());
  EXPECT_THAT(log.Warnings(),
              ElementsAre("w.txt:1: ga is 0, and is taken as 1", HasSubstr("did you mean all_gpus"),
                          HasSubstr("taken as ep"), HasSubstr("checkpoints has no effect"),
                          HasSubstr("BOTTOM_LAYER has no effect"), HasSubstr("pp is given twice")));
}

TEST(SimaiWorkload, AMisspeltCollectiveIsNoneWithOneWarning) {
  Log log;
  const SimaiWorkload workload = MakeWorkload(
      "MODEL", {kIdleRow, "1 ALLREDUSE 8 1 NONE 0 1 NONE 0 1", "1 NONE 0 1 SEND 8 1 NONE 0 1"},
      log);
  EXPECT_FALSE(workload.rows[1].steps[Phase::Forward].collective);
  EXPECT_THAT(log.Warnings(),
              ElementsAre("w.txt:4: unknown collective 'ALLREDUSE' (did you mean ALLREDUCE?) sends "
                          "nothing, as in SimAI; the file has 2 unknown collectives in all"));
}

TEST(SimaiWorkload, IgnoresNotesAndWarnsOfSurplusRowsAndDependencies) {
  const std::string row = std::string("r -1 ") + kIdleRow + "\n";
  Log log;
  EXPECT_EQ(ParseWorkload("DATA\n1\n" + row + "\nMTU 1500\n", log).rows.size(), 1);
  EXPECT_THAT(log.Warnings(), IsEmpty());
  EXPECT_EQ(ParseWorkload("DATA\n1\n" + row + row + row, log).rows.size(), 1);
  ParseWorkload(std::string("DATA\n1\nr 0 ") + kIdleRow, log);
  EXPECT_THAT(log.Warnings(),
              ElementsAre(HasSubstr("w.txt:4: the row count is 1 but the file holds 3"),
                          HasSubstr("w.txt:3: column 2 is ignored")));
}

TEST(SimaiWorkload, RejectsBadFilesWithLineAndCause) {
  const std::string row = std::string("r -1 ") + kIdleRow + "\n";
  const std::string recomputing = "HYBRID_TRANSFORMER_FWD_IN_BCKWD ";
  const std::map<std::string, std::string> causeOfText = {
      {"", "the parallelism policy"},
      {"HYBRID_TRANSFORMR\n1\n" + row, "did you mean HYBRID_TRANSFORMER?"},
      {"DATA\n", "the row count"},
      {"DATA\n0\n", "w.txt:2: the row count is '0'"},
      {"DATA\n" + row, "w.txt:2: the row count is 'r'"},
      {"DATA\n4000000000\n" + row, "w.txt:2: the row count is '4000000000', expected"},
      {"DATA ep:\n1\n" + row, "w.txt:1: ep is missing"},
      {"DATA model_parallel_NPU_group: 0\n1\n" + row, "model_parallel_NPU_group is '0'"},
      {"DATA\n1\nr -1 1 NONE 0\n", "w.txt:3: the row has 5 columns, expected 12"},
      {"DATA\n1\nr -1 -5 NONE 0 1 NONE 0 1 NONE 0 1", "w.txt:3: column 3"},
      {"DATA\n1\nr -1 1 NONE 0 1 NONE x 1 NONE 0 1", "w.txt:3: column 8"},
      {"DATA\n1\nr -1 1 8 NONE 1 NONE 0 1 NONE 0 1", "expected a collective or NONE"},
      {"DATA\n1\nr -1 1 NONE 0 1 NONE 0 1 ALLREDUCEALLTOALL 8 1",
       "column 10 is 'ALLREDUCEALLTOALL', expected ALLREDUCE, ALLREDUCE_EP or ALLREDUCE_DP_EP"},
      {"HYBRID_CUSTOMIZED\n1\n" + row, "expected 13, the last naming the row's policy"},
      {std::string("HYBRID_CUSTOMIZED\n1\nr -1 ") + kIdleRow + " HYBRID_CUSTOMIZED", "any other"},
      {"HYBRID_DLRM DLRM_LAST_BOTTOM_LAYER: 1\n1\n" + row, "expected a row from 0 to 0"},
      {recomputing + "checkpoints: 1 7\n1\n" + row, "w.txt:1: checkpoints names row 7"},
      {recomputing + "checkpoints: 2 0\n1\n" + row, "row 2 of the 2 checkpoints is missing"},
      {recomputing + "checkpoint_initiates: 1 0\n1\n" + row, "at or after one of the checkpoints"},
  };
  for (const auto& entry : causeOfText) {
    Log log;
    EXPECT_THAT([&] { ParseWorkload(entry.first, log); }, Rejects(entry.second)) << entry.first;
  }
}

/// Counted without the reader: the lines whose second word is -1.
std::size_t CountRows(const std::filesystem::path& path) {
  std::size_t rows = 0;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string name;
    std::string dependency;
    std::istringstream(line) >> name >> dependency;
    if (dependency == "-1") ++rows;
  }
  return rows;
}

TEST(SimaiWorkload, ReadsEveryPublishedFile) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const std::map<std::string, std::string> refusals = {
      {"L65B-M1-C05_Llama65B_megatron_tp8_pp1_mbs1_A100.txt", "839 but the file holds 33"},
      {"moe_9216g_cut_short.txt", "1789 but the file holds 9"}};
  std::size_t files = 0;
  for (const char* folder : {"simai/workloads", "wild/workloads"}) {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(testing::ReferencePath(folder))) {
      if (entry.path().extension() != ".txt") continue;
      SCOPED_TRACE(entry.path());
      ++files;
      Log log;
      TextReader reader(entry.path());
      const auto read = [&] { return ReadSimaiWorkload(reader, log).rows.size(); };
      if (const auto refusal = refusals.find(entry.path().filename()); refusal != refusals.end()) {
        EXPECT_THAT(read, Rejects(refusal->second));
      } else {
        EXPECT_EQ(read(), CountRows(entry.path()));
      }
    }
  }
  EXPECT_GE(files, 30);
}

}  // namespace
}  // namespace railyard
