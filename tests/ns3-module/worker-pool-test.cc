#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>

#include "ns3-module/model/threads/worker-pool.h"

namespace ns3::fabric {
namespace {

TEST(WorkerPool, DoEachJobOfARoundOnce) {
  constexpr std::uint32_t kMostJobs = 7;
  std::vector<int> done(kMostJobs);
  std::vector<int> expected(kMostJobs);
  WorkerPool workers(3, kMostJobs, [&](std::uint32_t job) { ++done[job]; });
  for (std::uint32_t round = 0; round < 2000; ++round) {
    const std::uint32_t jobs = round * round % (kMostJobs + 4) % (kMostJobs + 1);
    workers.RunRound(jobs);
    for (std::uint32_t job = 0; job < jobs; ++job) ++expected[job];
    ASSERT_EQ(done, expected) << "round " << round;
  }
}

TEST(WorkerPool, TakeOverTheJobsOfOneThatIsHeldUp) {
  // Jobs 0 and 2 are both the first thread's.
  std::atomic<int> turns = 0;
  std::atomic<int> turnOfJob2 = 0;
  int turnOfJob0 = 0;
  WorkerPool workers(2, 3, [&](std::uint32_t job) {
    if (job == 0) {
      turnOfJob2.wait(0);
      turnOfJob0 = ++turns;
    } else if (job == 2) {
      turnOfJob2 = ++turns;
      turnOfJob2.notify_all();
    }
  });
  workers.RunRound(3);
  EXPECT_EQ(turnOfJob2, 1);
  EXPECT_EQ(turnOfJob0, 2);
}

TEST(WorkerPool, FinishTheRoundBeforePassingOnAnError) {
  std::vector<int> done(4);
  WorkerPool workers(2, 4, [&](std::uint32_t job) {
    if (++done[job] == 1 && job == 1) throw std::runtime_error("job 1");
  });
  EXPECT_THROW(workers.RunRound(4), std::runtime_error);
  EXPECT_EQ(done, std::vector<int>(4, 1));
  workers.RunRound(4);
  EXPECT_EQ(done, std::vector<int>(4, 2));
}

}  // namespace
}  // namespace ns3::fabric
