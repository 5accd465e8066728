#include <gmock/gmock.h>

#include "../workload/workload-text.h"
#include "astra/backends/analytical/analytical-network.h"
#include "astra/backends/analytical/server-wiring.h"
#include "astra/simulation/settings/hardware-settings.h"
#include "astra/simulation/settings/job-settings.h"
#include "tests/support/files.h"

namespace railyard {
namespace {

struct JobOptionsTest : ::testing::Test {
  JobRecord Run(const TrainingOptions& options) {
    AnalyticalNetwork network(wiring);
    return TrainingJob(plan, wiring.cluster, options, log).Run(network);
  }

  TrainingOptions OptionsOfKeys(const char* model) {
    Settings settings;
    DeclareTrainingKeys(settings);
    settings.Set(kModelKey, model, Settings::Origin::Preset);
    return ReadTrainingOptions(settings, wiring.cluster, plan, log);
  }

  Log log;
  const Wiring wiring = WireServers(16, DefaultServer());
  const std::string row = "9000 ALLREDUCE 65536 9000 BROADCAST 4096 9000 ALLREDUCE 4000000 0";
  const TrainingPlan plan{
      .jobs = {{testing::MakeWorkload(
          "HYBRID_TRANSFORMER model_parallel_NPU_group: 4 pp: 2 ga: 2 pp_comm: 8",
          {row, row, row, row}, log)}}};
};

TEST_F(JobOptionsTest, TheModelAloneChoosesTheLoopAndTheDefaultsAreThoseOfTheKeys) {
  const JobRecord nccl = Run({});
  ASSERT_TRUE(nccl.complete);
  EXPECT_GT(nccl.bubble, 0);
  EXPECT_EQ(nccl.time, Run(OptionsOfKeys(kNcclModel)).time);

  const JobRecord simai = Run({.job = {.collectives = {.model = CollectiveModel::Simai}}});
  ASSERT_TRUE(simai.complete);
  EXPECT_EQ(simai.bubble, 0);
  EXPECT_EQ(simai.time, Run(OptionsOfKeys(kSimaiModel)).time);
}

TEST_F(JobOptionsTest, AStockProfileIsWhatItsFileGivesAUser) {
  for (const std::string& name : StockProfileNames()) {
    TextReader file(testing::SourcePath("configs/hardware/" + name + ".conf"));
    EXPECT_EQ(FormatHardwareProfile(ProfileOfGpu(name, log)),
              FormatHardwareProfile(ReadHardwareProfile(file, log)));
  }
  EXPECT_THAT(log.Warnings(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace railyard
