#include <cmath>

#include <fmt/core.h>

#include "astra/collectives/nccl/hardware-profile.h"
#include "astra/simulation/settings/hardware-settings.h"
#include "command-fixture.h"
#include "tools/calibrate/bounded-fit.h"
#include "tools/calibrate/measured-sweep.h"
#include "tools/calibrate/profile-fit.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

/// Two ranks on each of two hosts under mpirun, with NCCL's messages tearing the second row.
constexpr const char* kTaggedLog =
    R"($ mpirun -np 4 -x NCCL_PROTO="Simple" ./build/all_reduce_perf -b 0
[1,0]<stdout>:# nThread 1 nGpus 1 minBytes 0 maxBytes 4194304 step: 2(factor) warmup iters: 5
[1,0]<stdout>:#  Rank  0 Group  0 Pid     71 on   a device  0 [0000:18:00] NVIDIA H200
[1,0]<stdout>:#  Rank  1 Group  0 Pid     72 on   a device  1 [0000:2a:00] NVIDIA H200
[1,0]<stdout>:#  Rank  2 Group  0 Pid     71 on   b device  0 [0000:18:00] NVIDIA H200
[1,0]<stdout>:#  Rank  3 Group  0 Pid     72 on   b device  1 [0000:2a:00] NVIDIA H200
[1,2]<stdout>:b:71:90 [0] NCCL INFO NCCL_ALGO set by environment to Ring.
[1,0]<stdout>:#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
[1,0]<stdout>:      0      0  float  sum  -1   0.21   0.00   0.00  0   0.20   0.00   0.00  0
[1,0]<stdout>:   2048    512  float  sum  -1a:71:71 [0] NCCL INFO Channel 00/02 : 0 1 2 3
[1,1]<stdout>:a:72:95 [1] NCCL INFO comm 0x5 rank 1 0 0 nranks 4
[1,0]<stdout>:  25.00   0.08   0.12  0  24.00   0.09   0.13  0
[1,0]<stdout>:4194304 1048576 float  sum  -1  100.0  41.94  62.91  0  90.00  46.60  69.91  0
)";

/// The layouts without root or without redop, under srun's labels.
constexpr const char* kOlderLog = R"(0: #   Rank  0 Pid 5 on a device  0 [0x00] A100-SXM4-40GB
0: #   Rank  1 Pid 6 on a device  1 [0x00] A100-SXM4-40GB
0: #     size   count   type     time   algbw   busbw  error     time   algbw   busbw  error
0:    1048576  131072  float    40.00   26.21   13.11  0e+00    41.00   25.58   12.79  0e+00
0:    2097152  262144  float
0: # Collective test starting: broadcast_perf
0: #   Rank  0 Pid 5 on a device  0 [0x00] A100-SXM4-40GB
0: #   Rank  1 Pid 6 on a device  1 [0x00] A100-SXM4-40GB
0:    1048576  262144  float  1  50.00   20.97   20.97    N/A    51.00   20.56   20.56    N/A
0: # Collective test concluded: broadcast_perf
)";

using Calibration = CommandFixture;

TEST_F(Calibration, ReadsLogsAsTheyAreSaved) {
  Log log;
  const std::vector<LoggedRun> tagged = ReadNcclTestsLog(m_folder.Write("out", kTaggedLog), log);
  const std::vector<MeasuredSweep> sweeps = ChooseSweeps(tagged, {}, log);
  ASSERT_EQ(sweeps.size(), 1U);
  EXPECT_EQ(std::tuple(sweeps[0].kind, sweeps[0].ranks, sweeps[0].ranksPerHost),
            std::tuple(CollectiveKind::AllReduce, 4U, 2U));
  EXPECT_THAT(sweeps[0].sizes, ElementsAre(2048, 4194304));
  EXPECT_THAT(sweeps[0].timesUs, ElementsAre(25, 100));
  EXPECT_THAT(sweeps[0].variables,
              ElementsAre(Pair("NCCL_ALGO", "Ring"), Pair("NCCL_PROTO", "Simple")));
  EXPECT_EQ(ProfileNameOf(tagged, true), "h200");
  EXPECT_THAT(log.Warnings(), ElementsAre());

  const std::vector<LoggedRun> older =
      ReadNcclTestsLog(m_folder.Write("2n-AllGather.log", kOlderLog), log);
  ASSERT_EQ(older.size(), 2U);
  EXPECT_EQ(older[0].kind, CollectiveKind::AllGather);
  EXPECT_EQ(older[0].rows.at(0).timeUs, 40);
  EXPECT_EQ(older[1].kind, CollectiveKind::Broadcast);
  EXPECT_EQ(older[1].rows.at(0).timeUs, 50);
  EXPECT_THAT(log.Warnings(), ElementsAre(HasSubstr("AllGather.log:5: rows with no time")));
}

TEST_F(Calibration, UnderCputimeTakesTheTimeFromTheBandwidth) {
  const std::string header =
      "# all_gather on 4 ranks\n"
      "# size count type redop root cputime algbw busbw #wrong cputime algbw busbw #wrong\n";
  const std::string tiny = "1024 64 float none -1 3.10 0.05 0.04 0 3.10 0.05 0.04 0\n";
  Log log;
  const std::vector<LoggedRun> runs = ReadNcclTestsLog(
      m_folder.Write("log",
                     header + tiny +
                         "2000000 125000 float none -1 3.10 40.00 30.00 0 3.05 41.0 30.75 0\n"
                         "8000000 500000 float none -1 12345 80.00 60.00 N/A\n"),
      log);
  EXPECT_THAT(ChooseSweeps(runs, {}, log).at(0).timesUs, ElementsAre(50, 100));
  EXPECT_THAT(log.Warnings(), ElementsAre(AllOf(HasSubstr("log:3: "), HasSubstr("cputime"))));
  m_folder.Write("tiny", header + tiny);
  ExpectRefusal("railyard calibrate tiny -o p", "tiny:3: no row can be used: under cputime");
}

TEST_F(Calibration, ReadsHowTheIterationsRan) {
  const auto runOf = [](const std::string& lines) {
    return "# sendrecv on 2 ranks\n# " + lines +
           "\n1000000 250000 float sum -1 50.00 20.00 20.00 0\n";
  };
  Log log;
  const std::vector<MeasuredSweep> sweeps = ChooseSweeps(
      ReadNcclTestsLog(
          m_folder.Write("log", runOf("warmup iters: 5 iters: 70 agg iters: 1") + runOf("") +
                                    runOf("iters: 70\n# Blocking Enabled: wait and barrier") +
                                    runOf("iters: 70 agg iters: 4")),
          log),
      {}, log);
  ASSERT_EQ(sweeps.size(), 3);
  EXPECT_EQ(sweeps[0].kind, CollectiveKind::SendReceive);
  EXPECT_EQ(sweeps[0].iterations, 70);
  EXPECT_EQ(sweeps[1].iterations, std::nullopt);
  EXPECT_EQ(sweeps[2].iterations, 1);
  EXPECT_THAT(log.Warnings(), ElementsAre(HasSubstr("were aggregated")));
}

TEST_F(Calibration, ALogOfTheStockProfilesOwnBroadcastsNeedsNoFit) {
  Succeed("railyard topo -g 4 -gps 4 -gt H100 -o server");
  m_folder.Write("log", Succeed("railyard bench -n server --collective broadcast,reduce --ss 8M "
                                "--format nccl-tests --z 0 --n 3 --quiet"));
  EXPECT_THAT(Succeed("railyard calibrate log --hardware h100 -o mine"),
              ::testing::ContainsRegex("\nall +2 +0.[01]% +0.[01]% +0.[01]% +0.[01]%"));
}

TEST_F(Calibration, RefusesWhatItCannotSimulate) {
  const std::string row = "1048576 262144 float none -1 40.00 26.21 22.94 0\n";
  m_folder.Write("notes", "no results\n");
  m_folder.Write("bare", row);
  m_folder.Write("tagged", kTaggedLog);
  m_folder.Write("allgather", kOlderLog);
  const auto refused = [&](const std::string& flags, const std::string& cause) {
    ExpectRefusal("railyard calibrate -o p " + flags, cause);
  };
  refused("", "no log is given");
  refused("notes", "notes: no results");
  refused("bare", "bare:1: the collective is not named");
  refused("bare --collective alltoall", "or --ranks");
  refused("bare --collective alltoall --ranks 4", "expected 0.750 for all_to_all on 4 ranks");
  refused("bare --collective alltoall --ranks 8", "expected --hardware");
  refused("tagged allgather", "a profile is for one GPU");
  refused("tagged --nvlink-domain 3", "4 ranks do not fill");
}

TEST(BoundedFit, RecoversWhatTheDataDeterminesDespiteAStrayPoint) {
  // A latency, two rates in series of which only the sum shows, and a constant with no effect.
  const auto residuals = [](const std::vector<double>& values) {
    std::vector<double> logs;
    for (int power = 0; power < 16; ++power) {
      const double size = std::ldexp(1, power);
      const double measured = (7 + size / 20) * (power == 3 ? 3 : 1);
      logs.push_back(std::log((values[0] + size / values[1] + size / values[2]) / measured));
    }
    return logs;
  };
  const FitResult fit =
      FitWithinBounds({{3, 1, 20}, {50, 5, 500}, {100, 5, 500}, {1, 0.5, 2}}, residuals);
  EXPECT_THAT(fit.identified, ElementsAre(true, true, false, false));
  EXPECT_NEAR(fit.values[0], 7, 0.07);
  EXPECT_NEAR(fit.values[1], 25, 0.25);
  EXPECT_EQ(fit.values[2], 100);
  const FitResult bounded = FitWithinBounds({{3, 1, 5}, {25, 25, 25}, {100, 100, 100}}, residuals);
  EXPECT_NEAR(bounded.values[0], 5, 1e-9);
}

TEST(ProfileFit, SimulatesNoProfileTwice) {
  Settings settings;
  DeclareHardwareKeys(settings);
  Log log;
  std::vector<std::string> tried;
  const ProfileFit fit =
      FitProfile(ChooseHardwareProfile(settings, "h100", log), {}, {{.sizes = {8}, .timesUs = {9}}},
                 [&](const MeasuredSweep& /*sweep*/, const HardwareProfile& profile) {
                   tried.push_back(FormatHardwareProfile(profile));
                   return std::vector{profile.launchUs};
                 });
  EXPECT_NEAR(fit.after.launchUs, 9, 0.05);
  EXPECT_NEAR(fit.errorsBefore.at(0).at(0), 1 - fit.before.launchUs / 9, 1e-9);
  EXPECT_LT(fit.errorsAfter.at(0).at(0), 0.01);
  EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), tried.size());
}

TEST_F(Calibration, RecoversTheConstantsOfASimulatedLog) {
  Succeed("railyard topo -g 4 -gps 4 -nvbw 3600Gbps -o server");
  const std::string held = " --set NCCL_ALGO=Ring --set NCCL_PROTO=LL --set NCCL_MAX_NCHANNELS=2";
  m_folder.Write("log",
                 Succeed("railyard bench --model nccl -n server --collective all_reduce,all_gather "
                         "--b 1K --e 1M --f 4 --format nccl-tests --quiet --set "
                         "HW_LAUNCH_US=9 --set HW_LL_STEP_US=1.6 --set HW_LL_CHANNEL_GBS=3" +
                         held));
  EXPECT_THAT(Succeed("railyard calibrate log --hardware h100 -o mine" + held),
              AllOf(HasSubstr("all_gather"), ::testing::ContainsRegex("HW_NETWORK_US .* kept")));
  EXPECT_THAT(Contents("mine"), AllOf(HasSubstr("# fitted to log"), HasSubstr("# kept from h100")));
  TextReader reader(m_folder.Path() / "mine");
  Log log;
  const HardwareProfile fitted = ReadHardwareProfile(reader, log);
  EXPECT_NEAR(fitted.launchUs, 9, 0.3);
  EXPECT_NEAR(fitted.llStepUs, 1.6, 0.06);
  EXPECT_NEAR(fitted.llChannelGbs, 3, 0.1);
  Succeed("railyard bench --model nccl -n server --hardware mine --b 1K --e 1K");
}

}  // namespace
}  // namespace railyard::testing
