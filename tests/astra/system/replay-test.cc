#include <fmt/format.h>
#include <gmock/gmock.h>

#include "astra/collectives/simai/simai-selector.h"
#include "astra/system/replay-times.h"
#include "ideal-network.h"
#include "tests/support/files.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// On the ideal network, from the posting of a chunk to its delivery.
constexpr Picoseconds Flight(Picoseconds bytes) {
  return kChunkPreparation + bytes * kNanosecond + IdealNetwork::kLatency;
}

class Replay : public ::testing::Test {
 protected:
  /// A file for each rank, or one for all `m_options.ranks`.
  JobRecord Play(const std::vector<std::string>& files) {
    const ScratchFolder folder;
    for (std::size_t rank = 0; rank < files.size(); ++rank) {
      folder.Write(fmt::format("rank{}.json", rank), files[rank]);
    }
    const TraceSet set =
        ReadTraceSet({.path = folder.Path(), .oneTrace = files.size() == 1}, m_log);
    if (files.size() > 1) m_options.ranks = set.RecordedRanks();
    const ReplayGraph replay = BuildReplayGraph(set, m_options);
    IdealNetwork network(MakeCluster(m_options.ranks, 1), {});
    const SimaiSelector selector({}, "");
    const CollectivePlanner planner(replay.graph, network.GetCluster(), selector, m_log);
    const GraphResult result =
        RunGraph(planner, {.timeEveryRank = true, .checkResults = true}, network, m_log);
    EXPECT_TRUE(result.record.complete);
    EXPECT_TRUE(result.record.check.value().failures.empty());
    m_bytes = network.BytesDelivered();
    return ReplayTimes(replay, result).Job();
  }

  /// Two ranks send each other `share` bytes.
  static std::string Exchange(std::uint64_t share, std::string_view more = "") {
    return ParamEntry("all_to_all", share / 2, more);
  }

  static ChakraRecord Message(std::uint64_t id, std::uint64_t type, std::uint64_t peer,
                              std::uint64_t bytes, std::uint64_t tag = 0) {
    return {.id = id,
            .type = type,
            .attributes = {{type == ChakraRecord::kSend ? "comm_dst" : "comm_src", peer},
                           {"comm_size", bytes},
                           {"comm_tag", tag}}};
  }

  ReplayOptions m_options = {.ranks = 2};
  Log m_log;
  std::uint64_t m_bytes = 0;
};

TEST_F(Replay, GroupsOverlapOnlyWhenNotBlockingAndUntilAWait) {
  const std::string first = Exchange(1000, R"(, "pg_id": 1, "req": 7)");
  const std::string second = Exchange(3000, R"(, "pg_id": 2, "req": 8)");
  const std::string third = Exchange(2800, R"(, "pg_id": 3)");
  const auto timeWith = [&](const std::string& wait) {
    return Play({JsonList({first, second, wait, third})}).time;
  };
  EXPECT_EQ(timeWith(ParamWait()), Flight(1000) + Flight(3000) + Flight(2800));
  m_options.order.blocking = false;
  EXPECT_EQ(timeWith(ParamWait(R"(, "req": 8)")), Flight(3000) + Flight(2800));
  EXPECT_EQ(timeWith(ParamWait()), Flight(1000) + Flight(2800)) << "the oldest";
  EXPECT_EQ(timeWith(ParamWait(R"(, "req": 9)")), Flight(3000)) << "an unknown request";
  EXPECT_EQ(Play({JsonList({first, first})}).time, 2 * Flight(1000)) << "one group, in turn";
}

TEST_F(Replay, EveryCollectiveMovesItsBytes) {
  m_options.ranks = 4;
  const std::map<std::string, std::uint64_t> bytesOf = {
      {"all_reduce", 6 * 1600}, {"all_gather", 12 * 1600}, {"reduce_scatter", 3 * 1600},
      {"all_to_all", 3 * 1600}, {"broadcast", 3 * 1600},   {"reduce", 3 * 1600},
      {"gather", 3 * 1600},     {"scatter", 3 * 400}};
  for (const auto& [name, bytes] : bytesOf) {
    EXPECT_EQ(Play({JsonList({ParamEntry(name, 400, R"(, "root": 2)")})}).collectives.size(), 1);
    EXPECT_EQ(m_bytes, bytes) << name;
  }
}

TEST_F(Replay, OneParamFileNamesEachRanksPart) {
  m_options.ranks = 4;
  const JobRecord job =
      Play({JsonList({R"({"comms": "init", "pg_id": 5, "global_ranks": [3, 1]})",
                      ParamEntry("broadcast", 100, R"(, "pg_id": 5, "root": 3)"),
                      ParamMessage("send", 1, 0, 50), ParamMessage("recv", 1, 0, 50)})});
  EXPECT_EQ(job.time, Flight(400) + Flight(200));
  EXPECT_EQ(m_bytes, 600);
}

TEST_F(Replay, BatchedReceivesDoNotBlockTheirSends) {
  const auto rank = [](std::uint32_t self) {
    return JsonList({ParamMessage("recv", 1 - self, self, 100, R"(, "use_batch": true)"),
                     ParamMessage("send", self, 1 - self, 100, R"(, "use_batch": true)"),
                     R"({"comms": "batch_isend_irecv", "req": 1})", ParamWait(R"(, "req": 1)"),
                     Exchange(1000)});
  };
  for (const bool blocking : {true, false}) {
    m_options.order.blocking = blocking;
    EXPECT_EQ(Play({rank(0), rank(1)}).time, Flight(400) + Flight(1000));
  }
}

TEST_F(Replay, EachPairOfAnAllToAllHasItsOwnSize) {
  const auto rank = [](std::string_view in, std::string_view out) {
    return JsonList({ParamEntry("all_to_allv", 0,
                                fmt::format(R"(, "in_split": {}, "out_split": {})", in, out))});
  };
  const std::vector<std::string> files = {rank("[0, 100]", "[0, 700]"),
                                          rank("[700, 0]", "[100, 0]")};
  EXPECT_EQ(Play(files).time, Flight(2800));
  EXPECT_EQ(m_bytes, 3200);
  EXPECT_THAT(
      [&] {
        Play({files[0], rank("[699, 0]", "[100, 0]")});
      },
      Rejects("rank 1 sends 2796 bytes and rank 0 expects 2800"));
  m_options.rebalance = true;
  EXPECT_EQ(Play(files).time, Flight(800));
}

TEST_F(Replay, AnExecutionTracesCallIsSynchronousUnlessAWaitFollows) {
  m_options.order.blocking = false;
  std::vector<std::string> nodes = {
      ExecutionNode(1, 500, R"([4, false], ["1", ""], 0, "all_to_all", [], [], 0, 1, 2)"),
      ExecutionNode(2, 900, R"([5, false], ["2", ""], 0, "all_to_all", [], [], 0, 1, 2)")};
  EXPECT_EQ(Play({ExecutionTrace(nodes)}).time, Flight(1000) + Flight(1800));
  nodes.push_back(ExecutionNode(3, 0, R"([4, false], ["", ""], 0, "wait", [], [], -1, -1, 1)"));
  EXPECT_EQ(Play({ExecutionTrace(nodes)}).time, Flight(1800));
}

TEST_F(Replay, OneRanksGroupsAndPeersRepeatAcrossTheOthers) {
  m_options.ranks = 4;
  const JobRecord job = Play(
      {ExecutionTrace({ExecutionNode(1, 500, R"(1, ["1", ""], 0, "all_to_all", [], [], 0, 2, 2)"),
                       ExecutionNode(2, 10, R"(1, ["0", ""], 3, "recv", [], [], 0, 1, 4)"),
                       ExecutionNode(3, 10, R"(2, ["0", ""], 1, "send", [], [], 0, 1, 4)")})});
  EXPECT_EQ(job.collectives.size(), 2 + 4);
  EXPECT_EQ(m_bytes, 4 * 1000 + 4 * 40);
}

TEST_F(Replay, AProfileKeepsItsComputeItsOverlapAndItsWaits) {
  // Compute runs 0-10 and 10-40. A collective runs 10-60, and 5 us later compute resumes for 20.
  const auto profile = [](std::uint64_t share) {
    return KinetoTrace(
        0, 2,
        {KinetoKernel{65, 20, 4}.Text(), KinetoKernel{0, 10, 1}.Text(),
         KinetoKernel{10, 50, 2, "all_to_all", share / 2}.Text(), KinetoKernel{10, 30, 3}.Text()});
  };
  const JobRecord asMeasured = Play({profile(50'000 - 510)});
  EXPECT_EQ(asMeasured.time, 85 * kMicrosecond);
  EXPECT_EQ(asMeasured.exposedCommunication, 20 * kMicrosecond);
  EXPECT_EQ(asMeasured.collectives.at(0).measured, 50 * kMicrosecond);
  EXPECT_EQ(Play({profile(1000)}).time, 65 * kMicrosecond) << "hidden behind compute";
  EXPECT_EQ(Play({profile(100'000)}).time, 35 * kMicrosecond + Flight(100'000));
}

TEST_F(Replay, ChakraComputeTakesTurnsOnEachProcessor) {
  const JobRecord job =
      Play({ChakraTrace({{.id = 1, .durationUs = 3},
                         {.id = 2, .durationUs = 4},
                         {.id = 3, .durationUs = 5, .attributes = {{"is_cpu_op", 1}}}})});
  EXPECT_EQ(job.time, 7 * kMicrosecond);
  EXPECT_EQ(job.compute, job.time);
}

TEST_F(Replay, ChakraMessagesMatchByTagAndFollowDependencies) {
  ChakraRecord late = Message(2, ChakraRecord::kSend, 1, 100, 7);
  late.dependencies = {1};
  const JobRecord job = Play(
      {ChakraTrace({{.id = 1, .durationUs = 9}, late, Message(3, ChakraRecord::kSend, 1, 200, 8)}),
       ChakraTrace({Message(1, ChakraRecord::kReceive, 0, 200, 8),
                    Message(2, ChakraRecord::kReceive, 0, 100, 7),
                    {.id = 3, .dependencies = {2}, .durationUs = 2}})});
  EXPECT_EQ(job.time, 11 * kMicrosecond + Flight(100));
}

TEST_F(Replay, PassesFollowEachOtherAndTheWarmUpIsNotTimed) {
  m_options.order = {.useTimestamps = true, .warmUp = true, .replays = 2};
  const std::string trace = JsonList({Exchange(1000, R"(, "startTime_ns": 4000)")});
  const JobRecord job = Play({trace});
  EXPECT_EQ(job.time, 2 * (4 * kMicrosecond + Flight(1000)));
  EXPECT_EQ(job.collectives.at(0).start, 4 * kMicrosecond);
  EXPECT_EQ(m_bytes, 3 * 2000);
  m_options.order.realBarriers = true;
  EXPECT_EQ(Play({trace}).collectives.size(), 2);
  EXPECT_GT(m_bytes, 3 * 2000);
}

TEST_F(Replay, RanksThatDisagreeAreNamedWithTheirOperations) {
  const std::string reduce = ParamEntry("all_reduce", 10);
  const auto against = [&](const std::vector<std::string>& entries) {
    return [=, this] {
      Play({JsonList({reduce, reduce}), JsonList({reduce, reduce}), JsonList(entries)});
    };
  };
  EXPECT_THAT(against({reduce, ParamEntry("all_gather", 10)}),
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr("ranks 0 and 2 do not match at collective 2 of group 'world'"),
                        HasSubstr("rank 0: all_reduce of 40 bytes"), HasSubstr("rank0.json:2"),
                        HasSubstr("rank 2: all_gather of 40 bytes"))));
  EXPECT_THAT(against({reduce, ParamEntry("all_reduce", 11)}),
              Rejects("2: all_reduce of 44 bytes"));
  EXPECT_THAT(against({reduce}), Rejects("rank 2: nothing"));
  EXPECT_THAT(against({reduce, reduce, reduce}), Rejects("rank 0: nothing"));
  EXPECT_THAT(against({reduce, reduce, ParamMessage("recv", 1, 2, 1)}),
              Rejects("ranks 1 and 2 do not match at message 1 from rank 1 to rank 2"));
  EXPECT_THAT(
      [&] {
        Play({JsonList({ParamEntry("reduce", 1)}),
              JsonList({ParamEntry("reduce", 1, R"(, "root": 1)")})});
      },
      Rejects("with root 1"));
}

TEST_F(Replay, OrdersThatWouldHangAreRefused) {
  const std::string one = Exchange(8, R"(, "pg_id": 1)");
  const std::string two = Exchange(16, R"(, "pg_id": 2)");
  const std::vector<std::string> crossed = {JsonList({one, two}), JsonList({two, one})};
  EXPECT_THAT([&] { Play(crossed); },
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr("rank 0 waits for rank 1 in all_to_all of 16 bytes"),
                        HasSubstr("rank 1 waits for rank 0 in all_to_all of 32 bytes"))));
  EXPECT_THAT(
      [&] {
        Play({JsonList({ParamMessage("recv", 1, 0, 1), ParamMessage("recv", 0, 1, 1),
                        ParamMessage("send", 0, 1, 1), ParamMessage("send", 1, 0, 1)})});
      },
      Rejects("rank 0 waits for rank 1 in recv"));
  m_options.order.blocking = false;
  EXPECT_EQ(Play(crossed).time, Flight(16));
}

}  // namespace
}  // namespace railyard::testing
