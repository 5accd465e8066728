// A replay does what the recording program did, and says what it could not simulate.

#include <array>
#include <deque>
#include <map>
#include <random>

#include <fmt/format.h>

#include "simulation-fixture.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class ReplayedRecording : public SimulationFixture {
 protected:
  static constexpr const char* kReplay = "railyard replay --trace-path t -o out -n ";

  void WriteRanks(const std::vector<std::string>& files) const {
    std::filesystem::remove_all(m_folder.Path() / "t");
    std::filesystem::create_directory(m_folder.Path() / "t");
    for (std::size_t rank = 0; rank < files.size(); ++rank) {
      m_folder.Write(fmt::format("t/rank{}.json", rank), files[rank]);
    }
  }

  nlohmann::json Replay(const std::string& flags = "", const std::string& fabric = "net") const {
    Succeed(kReplay + fabric + " " + flags);
    return Summary("out");
  }

  double TimeUs(const std::string& flags = "", const std::string& fabric = "net") const {
    return Replay(flags, fabric)["result"]["time_us"];
  }

  /// `arguments` follow the stream, each after a comma.
  static std::string Event(std::string_view category, std::string_view name, int startUs,
                           int durationUs, int stream, std::string_view arguments = "") {
    return fmt::format(R"({{"ph": "X", "cat": "{}", "name": "{}", "tid": 1, "ts": {}, "dur": {}, )"
                       R"("args": {{"stream": {}{}}}}})",
                       category, name, startUs, durationUs, stream, arguments);
  }

  /// Of floats.
  static std::string Message(bool sends, std::uint32_t peer, std::uint64_t elements) {
    return fmt::format(R"(, "Collective name": "{0}", "{1} Rank": {2}, "In msg nelems": {3}, )"
                       R"("Out msg nelems": {3}, "dtype": "Float")",
                       sends ? "send" : "recv", sends ? "Dst" : "Src", peer, elements);
  }

  /// Four ranks' parts of one order of events, in which each receive comes after its send. Gives
  /// the bytes.
  std::uint64_t WriteRandomMessages(std::uint32_t seed) const {
    std::mt19937 random(seed);
    std::vector<std::vector<std::string>> entries(4);
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::deque<std::uint64_t>> unreceived;
    const auto receive = [&](std::uint32_t from, std::uint32_t to) {
      std::deque<std::uint64_t>& sizes = unreceived[{from, to}];
      entries[to].push_back(ParamMessage(random() % 2 == 0 ? "recv" : "irecv", from, to, sizes[0]));
      sizes.pop_front();
    };
    std::uint64_t bytes = 0;
    for (int event = 0; event < 40; ++event) {
      const auto from = static_cast<std::uint32_t>(random() % 4);
      const auto to = static_cast<std::uint32_t>((from + 1 + random() % 3) % 4);
      const std::uint64_t elements = std::array{1U, 256U, 40'000U, 300'000U}[random() % 4];
      if (random() % 8 == 0) {
        entries[from].emplace_back(R"({"compute": "gemm", "dtype": "half", "mm_dim": 2000})");
      } else if (!unreceived[{from, to}].empty() && random() % 2 == 0) {
        receive(from, to);
      } else {
        entries[from].push_back(
            ParamMessage(random() % 3 == 0 ? "isend" : "send", from, to, elements));
        unreceived[{from, to}].push_back(elements);
        bytes += 4 * elements;
      }
    }
    for (const auto& [pair, sizes] : unreceived) {
      while (!sizes.empty()) receive(pair.first, pair.second);
    }
    WriteRanks(
        {JsonList(entries[0]), JsonList(entries[1]), JsonList(entries[2]), JsonList(entries[3])});
    return bytes;
  }
};

TEST_F(ReplayedRecording, ARingOfSendsBeforeTheirReceivesRunsInEveryFormat) {
  constexpr std::uint64_t kElements = 50'000;
  std::map<std::string, std::vector<std::string>> filesOf;
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    const std::uint32_t next = (rank + 1) % 3;
    const std::uint32_t last = (rank + 2) % 3;
    filesOf["basic"].push_back(JsonList({ParamMessage("send", rank, next, kElements),
                                         ParamMessage("recv", last, rank, kElements)}));
    const auto call = [](int sequence, std::uint32_t peer, std::string_view name) {
      return fmt::format(R"([{}, true], ["0", ""], {}, "{}", [], [], 0, 1, 3)", sequence, peer,
                         name);
    };
    filesOf["et"].push_back(ExecutionTrace({ExecutionNode(1, kElements, call(1, next, "send")),
                                            ExecutionNode(2, 0, call(1, next, "wait")),
                                            ExecutionNode(3, kElements, call(2, last, "recv"))}));
    filesOf["kineto"].push_back(
        KinetoTrace(rank, 3,
                    {Event("kernel", "ncclDevKernel", 0, 9, 1, Message(true, next, kElements)),
                     Event("kernel", "ncclDevKernel", 9, 9, 1, Message(false, last, kElements))}));
    filesOf["chakra"].push_back(
        ChakraTrace({{.id = 1,
                      .type = ChakraRecord::kSend,
                      .attributes = {{"comm_dst", next}, {"comm_size", 4 * kElements}}},
                     {.id = 2,
                      .type = ChakraRecord::kReceive,
                      .dependencies = {1},
                      .attributes = {{"comm_src", last}, {"comm_size", 4 * kElements}}}}));
  }
  for (const auto& [format, files] : filesOf) {
    WriteRanks(files);
    EXPECT_EQ(Replay()["network"]["bytes_delivered"], 3 * 4 * kElements) << format;
    EXPECT_EQ(Replay("--num-replays 2")["network"]["bytes_delivered"], 6 * 4 * kElements) << format;
  }
}

TEST_F(ReplayedRecording, AnyOrderOfMessagesThatAProgramCanHaveRuns) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    const std::uint64_t bytes = WriteRandomMessages(seed);
    const nlohmann::json summary = Replay("--no-report");
    EXPECT_EQ(summary["network"]["bytes_delivered"], bytes) << seed;
    EXPECT_EQ(Replay("--no-report --reuse off")["result"], summary["result"]) << seed;
  }
}

TEST_F(ReplayedRecording, BufferedMessagesAreReceivedWhileAReusedOneIsGivenItsPackets) {
  // Rank 3 comes to messages that have long arrived just as it starts one on a link in use.
  WriteRanks({JsonList({ParamMessage("isend", 0, 3, 40'000), ParamMessage("recv", 3, 0, 256)}),
              JsonList({ParamMessage("send", 1, 3, 256), ParamMessage("recv", 3, 1, 300'000)}),
              JsonList({ParamMessage("send", 2, 3, 1), ParamMessage("send", 2, 3, 40'000)}),
              JsonList({R"({"compute": "gemm", "dtype": "half", "mm_dim": 2000})",
                        ParamMessage("send", 3, 1, 300'000), ParamMessage("irecv", 2, 3, 1),
                        ParamMessage("isend", 3, 0, 256), ParamMessage("irecv", 0, 3, 40'000),
                        ParamMessage("recv", 2, 3, 40'000), ParamMessage("irecv", 1, 3, 256)})});
  EXPECT_EQ(Replay()["network"]["bytes_delivered"], 4 * (1 + 2 * 256 + 2 * 40'000 + 300'000));
}

TEST_F(ReplayedRecording, OnlyTheSmallerOfTwoSendsThatCrossGoesAheadOfItsReceive) {
  // Rank 0 computes for 1 ms between its send and its receive. 400 Gbit/s carry 5 MB in 100 us.
  WritePair();
  const auto timeWith = [&](std::uint64_t fromZero, std::uint64_t fromOne) {
    WriteRanks(
        {JsonList({ParamMessage("send", 0, 1, fromZero),
                   R"({"compute": "gemm", "latency_us": 1000})",
                   ParamMessage("recv", 1, 0, fromOne)}),
         JsonList({ParamMessage("send", 1, 0, fromOne), ParamMessage("recv", 0, 1, fromZero)})});
    return TimeUs("", "pair");
  };
  EXPECT_GT(timeWith(1, 1'250'000), timeWith(1, 2) + 90);
}

TEST_F(ReplayedRecording, APostedReceiveStaysOpenAcrossACollective) {
  const std::string reduce = ParamEntry("all_reduce", 256);
  WriteRanks({JsonList({ParamMessage("irecv", 1, 0, 100, R"(, "req": 1)"), reduce,
                        ParamWait(R"(, "req": 1)")}),
              JsonList({reduce, ParamMessage("send", 1, 0, 100)})});
  EXPECT_EQ(Replay()["network"]["bytes_delivered"], 2 * 1024 + 400);
}

TEST_F(ReplayedRecording, ReceivesThatCrossAreRefusedByReplayAndByCheck) {
  WriteRanks({JsonList({ParamMessage("recv", 1, 0, 1), ParamMessage("send", 0, 1, 1)}),
              JsonList({ParamMessage("recv", 0, 1, 1), ParamMessage("send", 1, 0, 1)})});
  const std::string cause = "rank 0 waits for rank 1 in recv of 4 bytes (t/rank0.json:1)";
  ExpectRefusal(kReplay + std::string("net"), cause);
  const ProcessResult check = Type("railyard check t net");
  EXPECT_EQ(check.status, 2);
  EXPECT_THAT(check.err, HasSubstr(cause));
}

TEST_F(ReplayedRecording, ChakraComputeWithoutADurationTakesTheTimeOfItsFlopsOrItsBytes) {
  WriteRanks(
      {ChakraTrace({{.id = 1, .attributes = {{"num_ops", 624'000'000'000}, {"tensor_size", 1000}}},
                    {.id = 2, .attributes = {{"num_ops", 1000}, {"tensor_size", 2'039'000'000}}},
                    {.id = 3, .durationUs = 7, .attributes = {{"num_ops", 624'000'000'000}}}})});
  EXPECT_EQ(TimeUs(), 2000 + 1000 + 7);
  EXPECT_EQ(TimeUs("--gpu-tflops 624"), 1000 + 1000 + 7);
}

TEST_F(ReplayedRecording, ComputeWaitsForABatchOfMessagesWhoseKernelHasNoSize) {
  WriteStar("slow", 2, "10Gbps", "1us");
  const auto profile = [](std::uint32_t rank) {
    return KinetoTrace(
        rank, 2,
        {Event("kernel", "gemm", 0, 300, 7),
         Event("cpu_op", "record_param_comms", 10, 2, 0, Message(true, 1 - rank, 312'500)),
         Event("cpu_op", "record_param_comms", 20, 2, 0, Message(false, 1 - rank, 312'500)),
         Event("kernel", "ncclDevKernel_SendRecv", 300, 40, 9),
         Event("kernel", "gemm", 340, 200, 7)});
  };
  WriteRanks({profile(0), profile(1)});
  // 1.25 MB take 1 ms at 10 Gbit/s, and headers add to that.
  EXPECT_THAT(TimeUs("", "slow"), ::testing::AllOf(::testing::Gt(1500), ::testing::Lt(1650)));
}

TEST_F(ReplayedRecording, CommunicationWithoutASizeIsCountedApartAndLeavesTheNetworkUnjudged) {
  // The second kernel is hidden behind compute.
  const std::string dispatch = "void deep_ep::internode_ll::dispatch<7168>(void*)";
  const std::vector<std::string> events = {Event("kernel", "gemm", 0, 900, 7),
                                           Event("kernel", dispatch, 100, 50, 8),
                                           Event("kernel", dispatch, 900, 100, 8)};
  WriteRanks({KinetoTrace(0, 2, events), KinetoTrace(1, 2, events)});
  const ProcessResult run = Type(kReplay + std::string("net"));
  EXPECT_THAT(run.err, HasSubstr("t/rank0.json:2: the communication of DeepEP is not simulated"));
  EXPECT_THAT(run.out, ContainsRegex("Not simulated +150 us +DeepEP, 2 calls"));
  const nlohmann::json result = Summary("out")["result"];
  EXPECT_EQ(result["compute_us"], 900);
  EXPECT_EQ(result["exposed_by_group_us"]["unsimulated"], 100);
  EXPECT_EQ(result["unsimulated"],
            nlohmann::json::parse(R"([{"name": "DeepEP", "calls": 2, "recorded_us": 150}])"));
  for (const std::string& text :
       {run.out, Contents("out/summary.json"), Contents("out/report.html")}) {
    EXPECT_THAT(text, HasSubstr("The network cannot be judged"));
    EXPECT_THAT(text, Not(HasSubstr("not the limit")));
  }
}

TEST_F(ReplayedRecording, WhateverIsLeftOutDeniesTheNetworkItsAllClear) {
  const auto verdictOn = [&](const std::string& trace, const std::string& flags = "") {
    WriteRanks({trace});
    return Replay("--use-one-trace --ranks 2 " + flags)["causes"].back();
  };
  const std::string gemm = R"({"compute": "gemm", "latency_us": 1000})";
  const std::string reduce = ParamEntry("all_reduce", 1);
  EXPECT_THAT(verdictOn(JsonList({gemm, reduce}))["sentence"], HasSubstr("not the limit"));
  EXPECT_THAT(verdictOn(JsonList({gemm}))["sentence"], HasSubstr("says nothing of the network"));
  for (const nlohmann::json& verdict :
       {verdictOn(JsonList({gemm, reduce, ParamEntry("teleport", 1)})),
        verdictOn(JsonList({gemm, reduce, ParamEntry("reduce", 1)}), "--allow-ops all_reduce"),
        verdictOn(KinetoTrace(0, 2, {Event("user_annotation", "gloo:all_reduce", 0, 9, 0)})),
        verdictOn(ChakraTrace({{.id = 1, .durationUs = 9, .name = "nvshmemi_alltoall_kernel"}}))}) {
    EXPECT_EQ(verdict["kind"], "unsimulated") << verdict;
  }
}

}  // namespace
}  // namespace railyard::testing
