#include "astra/workload/training/training-graph.h"
#include "tests/support/files.h"
#include "workload-text.h"

namespace railyard {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::MakeWorkload;
using testing::Rejects;

constexpr const char* kBusyRow = "1 ALLREDUCE 8192 1 ALLREDUCE 8192 1 ALLREDUCE 8192 1";

class TrainingGraphTest : public ::testing::Test {
 protected:
  TaskGraph Build(const std::string& header, const std::vector<std::string>& rows,
                  Machine machine = {16, 8}) {
    return BuildTrainingGraph(MakeWorkload(header, rows, m_log), machine, {}, m_log).graph;
  }

  /// For each operation in turn: "fwd0 TP 4x2" for groups of 4 that are 2 apart, or why it is
  /// skipped.
  std::vector<std::string> Outline(const std::string& header,
                                   const std::vector<std::string>& rows) {
    const TaskGraph graph = Build(header, rows);
    std::vector<std::string> lines;
    for (const Operation& operation : graph.operations) {
      const GroupSet& set = graph.groupSets[operation.groupSet];
      const std::vector<std::uint32_t> members = set.Members(0);
      lines.push_back(operation.phase + std::to_string(operation.row) + " " +
                      (operation.Runs() ? set.Name() + " " + std::to_string(members.size()) + "x" +
                                              std::to_string(members.at(1))
                                        : operation.skipReason));
    }
    return lines;
  }

  const std::vector<std::string>& Warnings() const { return m_log.Warnings(); }

 private:
  Log m_log;
};

TEST(GroupSet, StridedGroupsPartitionTheRanks) {
  const GroupSet set = GroupSet::Strided("EP", 24, 3, 2);
  EXPECT_THAT(set.Members(3), ElementsAre(7, 9, 11));
  ASSERT_EQ(set.GroupCount(), 8);
  for (std::uint32_t rank = 0; rank < set.RankCount(); ++rank) {
    const auto [group, place] = set.Find(rank);
    ASSERT_LT(group, set.GroupCount());
    EXPECT_EQ(set.Members(group).at(place), rank);
  }
}

TEST(GroupSet, ListedGroupsKeepTheirOrder) {
  const GroupSet set = GroupSet::Listed("pg", {{5, 1}, {0, 9, 2}});
  EXPECT_EQ(set.GroupCount(), 2);
  EXPECT_EQ(set.RankCount(), 5);
  EXPECT_THAT(set.Members(0), ElementsAre(5, 1));
  EXPECT_THAT(set.Find(2), ::testing::FieldsAre(1, 2));
}

TEST_F(TrainingGraphTest, ColumnsAndSuffixesSelectGroups) {
  EXPECT_THAT(Outline("HYBRID_TRANSFORMER model_parallel_NPU_group: 2 ep: 4",
                      {kBusyRow, "1 ALLTOALL_EP 8 1 ALLGATHER_DP_EP 8 1 ALLGATHER_DP_EP 8 1"}),
              ElementsAre("fwd0 TP 2x1", "fwd1 EP 4x2", "ig1 DP_EP 2x8", "wg1 DP_EP 2x8",
                          "ig0 TP 2x1", "wg0 DP 8x2"));
  EXPECT_THAT(Warnings(), IsEmpty());
}

TEST_F(TrainingGraphTest, PoliciesSelectDimensions) {
  const std::string none = " no dimension is involved";
  const std::string never = " the policy never issues it";
  EXPECT_THAT(Outline("DATA", {kBusyRow}), ElementsAre("fwd0" + none, "wg0 DP 16x1", "ig0" + none));
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("w.txt:3: 2 collectives from here on send nothing, "
                                                "as in SimAI: DATA does not issue")));
  EXPECT_THAT(Outline("MODEL", {kBusyRow}),
              ElementsAre("fwd0 TP 16x1", "wg0" + none, "ig0" + never));
  EXPECT_THAT(Outline("DISTRIBUTED_INFERENCE", {kBusyRow}),
              ElementsAre("fwd0 TP 16x1", "ig0" + never, "wg0" + none));
  EXPECT_THAT(Outline("HYBRID_DATA_MODEL", {kBusyRow}),
              ElementsAre("fwd0 TP 8x1", "wg0 DP 2x8", "ig0" + never));
  EXPECT_THAT(Outline("HYBRID_MODEL_DATA", {kBusyRow}),
              ElementsAre("fwd0 TP 2x8", "wg0 DP 8x1", "ig0" + never));
  EXPECT_THAT(Outline("HYBRID_MODEL_DATA model_parallel_NPU_group: 8", {kBusyRow}),
              ElementsAre("fwd0 TP 8x2", "wg0 DP 2x1", "ig0" + never));
  EXPECT_THAT(Outline("HYBRID_CUSTOMIZED",
                      {kBusyRow + std::string(" DATA"), kBusyRow + std::string(" MODEL")}),
              ElementsAre("fwd0" + none, "fwd1 TP 16x1", "ig1 TP 16x1", "wg1" + none, "wg0 DP 16x1",
                          "ig0" + none));
}

TEST_F(TrainingGraphTest, SkipsThatLoseNoTrafficAreSilent) {
  EXPECT_THAT(
      Outline("HYBRID_TRANSFORMER model_parallel_NPU_group: 16 ep: 3",
              {"1 ALLREDUCE 0 1 ALLTOALL_EP 0 1 ALLREDUCE 8 1"}),
      ElementsAre("fwd0 its size is zero", "ig0 its size is zero", "wg0 its group has one rank"));
  EXPECT_THAT(Warnings(), IsEmpty());
}

TEST_F(TrainingGraphTest, TpOfOneDropsTheModelColumnsButKeepsExpertGroups) {
  const std::string skipped = " no dimension is involved when tp is 1";
  EXPECT_THAT(
      Outline("HYBRID_TRANSFORMER ep: 4", {"1 ALLTOALL_EP 8 1 ALLREDUCE 8 1 ALLGATHER_DP_EP 8 1"}),
      ElementsAre("fwd0" + skipped, "ig0" + skipped, "wg0 DP_EP 4x4"));
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("2 collectives from here on send nothing")));
}

TEST_F(TrainingGraphTest, WarnsOfAHeaderThatTheRunDoesNotHonour) {
  Build("HYBRID_TRANSFORMER model_parallel_NPU_group: 2 pp: 4 all_gpus: 64", {kBusyRow});
  Build("MICRO model_parallel_NPU_group: 2 pp_comm: 5", {"1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1"});
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("written for 64 GPUs, and runs on all 16"),
                                      HasSubstr("no pipeline traffic"), HasSubstr("pp_comm has no"),
                                      HasSubstr("NPU_group has no effect under MICRO")));
}

TEST_F(TrainingGraphTest, OnlyTheRecomputingPolicyHasAMinimumForwardSize) {
  const std::vector<std::string> rows = {"1 ALLREDUCE 4 1 ALLREDUCE 4 1 NONE 0 1"};
  const std::string tp = " model_parallel_NPU_group: 2";
  const TaskGraph graph = Build("HYBRID_TRANSFORMER_FWD_IN_BCKWD" + tp, rows);
  EXPECT_EQ(graph.operations[0].bytes, 4096);
  EXPECT_EQ(graph.operations[1].bytes, 4);
  EXPECT_EQ(Build("HYBRID_TRANSFORMER" + tp, rows).operations[0].bytes, 4);
}

TEST_F(TrainingGraphTest, RejectsWhatDoesNotFit) {
  EXPECT_THAT([&] { Build("HYBRID_TRANSFORMER model_parallel_NPU_group: 32", {kBusyRow}); },
              Rejects("w.txt:1: model_parallel_NPU_group is 32, expected a divisor of the "
                      "topology's 16 GPUs"));
  EXPECT_THAT([&] { Build("DATA ep: 3", {"1 NONE 0 1 NONE 0 1 ALLREDUCE_EP 8 1"}); },
              Rejects("w.txt:3: the row uses EP groups, but ep is 3"));
  EXPECT_THAT(([&] {
                Build("HYBRID_DATA_MODEL", {kBusyRow}, {12, 8});
              }),
              Rejects("12 GPUs do not fill servers of 8"));
  EXPECT_THAT([&] { Build("DATA", {"3e15 NONE 0 1 NONE 0 3e15 NONE 0 1"}); },
              Rejects("w.txt:3: with this row the compute times and delays add up"));
  EXPECT_THAT(([&] {
                Build("DATA", {"1 NONE 0 1 NONE 0 1 ALLREDUCE 1e15 1"}, {4096, 8});
              }),
              Rejects("more than an exabyte"));
}

}  // namespace
}  // namespace railyard
