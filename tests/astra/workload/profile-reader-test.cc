// What a PyTorch profile leaves to be worked out: peers, cut splits, and other libraries' kernels.

#include <functional>
#include <map>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "astra/workload/traces/trace-matching.h"
#include "tests/support/files.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ProfileReader : public ::testing::Test {
 protected:
  using Counts = std::vector<std::uint64_t>;
  /// The rows that a sender has for a receiver.
  using RowsBetween = std::function<std::uint64_t(std::uint64_t, std::uint64_t)>;

  /// `arguments` follow those of every event, each after a comma.
  static std::string Event(std::string_view category, std::string_view name, int startUs,
                           std::string_view arguments = "") {
    return fmt::format(R"({{"ph": "X", "cat": "{}", "name": "{}", "tid": 1, "ts": {}, "dur": 5, )"
                       R"("args": {{"stream": 7{}}}}})",
                       category, name, startUs, arguments);
  }

  /// Of floats.
  static std::string Call(std::string_view name, std::uint64_t in, std::uint64_t out,
                          std::string_view more) {
    return fmt::format(R"(, "Collective name": "{}", "In msg nelems": {}, "Out msg nelems": {}, )"
                       R"("dtype": "Float", {})",
                       name, in, out, more);
  }

  /// As PyTorch prints it.
  static std::string Printed(const Counts& list) {
    if (list.size() <= 30) return fmt::format("[{}]", fmt::join(list, ", "));
    return fmt::format("[{}, ..., {}]", fmt::join(list.begin(), list.begin() + 29, ", "),
                       list.back());
  }

  const TraceSet& ReadJob(const std::vector<std::vector<std::string>>& eventsByRank) {
    const ScratchFolder folder;
    const auto ranks = static_cast<std::uint32_t>(eventsByRank.size());
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      folder.Write(fmt::format("rank{}.json", rank), KinetoTrace(rank, ranks, eventsByRank[rank]));
    }
    return m_set = ReadTraceSet({.path = folder.Path()}, m_log);
  }

  const RankTrace& ReadRank(std::uint32_t rank, std::uint32_t ranks,
                            const std::vector<std::string>& events) {
    const ScratchFolder folder;
    m_set = ReadTraceSet({.path = folder.Write("t", KinetoTrace(rank, ranks, events))}, m_log);
    return m_set.traces.front();
  }

  /// The member at `place` of a group of `size` neighbours, which starts at rank `first`.
  static std::string Exchange(std::uint64_t first, std::uint64_t place, std::uint64_t size,
                              const RowsBetween& rows, std::uint64_t width, bool hasShape) {
    Counts members(size);
    Counts in(size);
    Counts out(size);
    for (std::uint64_t peer = 0; peer < size; ++peer) {
      members[peer] = first + peer;
      in[peer] = rows(place, peer);
      out[peer] = rows(peer, place);
    }
    const std::uint64_t inRows = std::reduce(in.begin(), in.end());
    const std::string lists =
        fmt::format(R"("In split size": "{}", "Out split size": "{}", "Process Group Name": "9", )"
                    R"("Group size": {}, "Process Group Ranks": "{}"{})",
                    Printed(in), Printed(out), size, Printed(members),
                    hasShape ? fmt::format(R"(, "Input Dims": [[{}, {}]])", inRows, width) : "");
    return Event(
        "kernel", "ncclDevKernel_SendRecv", 0,
        Call("all_to_allv", inRows * width, std::reduce(out.begin(), out.end()) * width, lists));
  }

  static Counts WholeShares(std::uint64_t size, const RowsBetween& rows, std::uint64_t width) {
    Counts bytes;
    for (std::uint64_t pair = 0; pair < size * size; ++pair) {
      bytes.push_back(4 * width * rows(pair / size, pair % size));
    }
    return bytes;
  }

  /// The bytes between each pair of 36 ranks, as the replay would send them.
  Counts SharesOfJob(const RowsBetween& rows, std::uint64_t width, bool hasShape) {
    std::vector<std::vector<std::string>> job;
    for (std::uint64_t rank = 0; rank < 36; ++rank) {
      job.push_back({Exchange(0, rank, 36, rows, width, hasShape)});
    }
    const MatchedTraces matched = MatchTraces(ReadJob(job), 36);
    const Counts& shares = matched.operations.at(0).shares;
    Counts all = shares;
    while (all.size() < 36 * 36) all.insert(all.end(), shares.begin(), shares.end());
    return all;
  }

  /// Whose communication a kernel is, or "compute".
  std::string OwnerOfKernel(std::string_view name) {
    const RankTrace& trace = ReadRank(0, 16, {Event("kernel", name, 0)});
    const TraceEntry& entry = trace.entries.at(0);
    EXPECT_EQ(entry.duration, 5 * kMicrosecond) << name;
    return entry.isUnsimulated ? std::string(trace.Text(entry.type)) : "compute";
  }

  Log m_log;
  TraceSet m_set;
};

TEST_F(ProfileReader, TakesDstAndSrcRankAsGlobalAndRankAsAPlace) {
  const auto peerOf = [&](std::string_view operation, std::string_view keys) {
    const std::string more = fmt::format(
        R"("Process Group Name": "3", "Process Group Ranks": "[0, 2, 4, 6]", {})", keys);
    return ReadRank(4, 8, {Event("kernel", "ncclDevKernel", 0, Call(operation, 8, 8, more))})
        .entries.at(0)
        .peer;
  };
  EXPECT_EQ(peerOf("send", R"("Dst Rank": 2)"), 2);
  EXPECT_EQ(peerOf("recv", R"("Src Rank": 2, "Rank": 1)"), 2);
  EXPECT_EQ(peerOf("send", R"("Rank": 3)"), 6);
}

TEST_F(ProfileReader, RestoresTheSkewOfSplitsThatWereCutShort) {
  const std::map<std::string, RowsBetween> patterns = {
      {"a listed receiver", [](auto, auto to) { return to == 3 ? 900 : 7; }},
      {"a receiver that is cut out", [](auto, auto to) { return to == 31 ? 900 : 7; }},
      {"a sender that is cut out", [](auto from, auto) { return from == 33 ? 900 : 7; }},
      {"a pair that is cut out",
       [](auto from, auto to) { return from == 30 && to == 32 ? 99 : 0; }}};
  for (const auto& [name, rows] : patterns) {
    EXPECT_EQ(SharesOfJob(rows, 1, false), WholeShares(36, rows, 1)) << name;
    EXPECT_EQ(SharesOfJob(rows, 48, true), WholeShares(36, rows, 48)) << name;
  }
  EXPECT_THAT(m_log.Warnings(), ::testing::Contains(HasSubstr("cut short the splits")));
}

TEST_F(ProfileReader, FindsTheWidthOfARowWithoutItsShape) {
  const RowsBetween rows = [](auto from, auto to) { return to == 32 ? 500 : 20 + from % 3; };
  const Counts found = SharesOfJob(rows, 1024, false);
  const Counts whole = WholeShares(36, rows, 1024);
  EXPECT_EQ(std::reduce(found.begin(), found.end()), std::reduce(whole.begin(), whole.end()));
  EXPECT_EQ(Counts(found.begin(), found.begin() + 29 * 36),
            Counts(whole.begin(), whole.begin() + 29 * 36));
}

TEST_F(ProfileReader, KeepsApartTheSplitsOfGroupsThatShareAName) {
  const std::vector<RowsBetween> rows = {
      [](auto from, auto to) { return from + (to == 30 ? 9 : 1); },
      [](auto from, auto) { return 2 * from; }};
  std::vector<std::vector<std::string>> job;
  for (std::uint64_t rank = 0; rank < 62; ++rank) {
    job.push_back({Exchange(rank / 31 * 31, rank % 31, 31, rows[rank / 31], 1, true)});
  }
  const MatchedTraces matched = MatchTraces(ReadJob(job), 62);
  EXPECT_EQ(matched.operations.at(0).shares, WholeShares(31, rows[0], 1));
  EXPECT_EQ(matched.operations.at(1).shares, WholeShares(31, rows[1], 1));
}

TEST_F(ProfileReader, SpreadsTheRestOfALoneRanksTotalOverItsCutShares) {
  const RowsBetween rows = [](auto, auto to) { return to == 30 ? 64 : 4; };
  const RankTrace& trace = ReadRank(0, 36, {Exchange(0, 0, 36, rows, 1, false)});
  Counts expected(36, 4 * 4);
  std::fill(expected.begin() + 29, expected.end() - 1, 4 * (64 + 5 * 4) / 6);
  EXPECT_THAT(trace.List(trace.entries.at(0).inSplit), ::testing::ElementsAreArray(expected));
}

TEST_F(ProfileReader, GivesEachBatchOfMessagesTheKernelLaunchedAtItsEnd) {
  const auto message = [](std::string_view name, int startUs, std::uint64_t elements) {
    return Event("cpu_op", "record_param_comms", startUs,
                 Call(name, elements, elements, R"("Rank": 1)"));
  };
  // The host is far ahead of the GPU.
  const RankTrace& trace =
      ReadRank(0, 2,
               {message("send", 0, 1), message("recv", 10, 2),
                Event("cuda_runtime", "cudaLaunchKernel", 20, R"(, "correlation": 1)"),
                message("send", 30, 3),
                Event("cuda_runtime", "cudaLaunchKernel", 40, R"(, "correlation": 2)"),
                Event("kernel", "ncclDevKernel_SendRecv", 100, R"(, "correlation": 1)"),
                Event("kernel", "ncclDevKernel_SendRecv", 200, R"(, "correlation": 2)")});
  std::vector<std::string> messages;
  for (const TraceEntry& entry : trace.entries) {
    if (!entry.operation->Communicates()) continue;
    messages.push_back(
        fmt::format("{} {} at {}", entry.operation->name, entry.inBytes, entry.startNs));
  }
  EXPECT_THAT(messages, ElementsAre("send 4 at 0", "recv 8 at 0", "send 12 at 100000"));
  EXPECT_THAT(m_log.Warnings(), IsEmpty());
}

TEST_F(ProfileReader, TellsOtherLibrariesCommunicationFromCompute) {
  const std::map<std::string, std::string> ownerOf = {
      {"void deep_ep::internode_ll::dispatch<true, 7168>(void*)", "DeepEP"},
      {"void deep_ep::intranode::combine<__nv_bfloat16, 8>(int*)", "DeepEP"},
      {"void nvshmemi_barrier_on_stream_kernel<0>(int)", "NVSHMEM"},
      {"void userbuffers_fp16_sum_inplace_gpu_rw<8>(int)", "userbuffers"},
      {"void vllm::cross_device_reduce_2stage<__half, 4>(int)", "custom all-reduce"},
      {"mscclKernel_Sum_half_Simple(int)", "MSCCL"},
      {"void (anonymous namespace)::house_all_to_all<8>(int*)", "'house_all_to_all'"},
      {"void deep_ep::layout::get_dispatch_layout<256>(long*)", "compute"},
      {"triton_poi_fused_all_reduce_add_0", "compute"},
      {"void flash::flash_fwd_splitkv_combine_kernel<4>(int)", "compute"},
      {"void at::native::small_gather_kernel<4>(int)", "compute"}};
  for (const auto& [kernel, owner] : ownerOf) EXPECT_EQ(OwnerOfKernel(kernel), owner);
  EXPECT_THAT(m_log.Warnings(), ::testing::Contains(HasSubstr("of DeepEP is not simulated")));
}

TEST_F(ProfileReader, SimulatesAnotherLibrarysKernelThatHasASize) {
  const RankTrace& trace = ReadRank(
      5, 16,
      {Event("kernel", "rccl_main_kernel", 0, Call("allreduce", 100, 100, R"("Group size": 16)")),
       Event("cpu_op", "_C_custom_ar::all_reduce", 1,
             R"(, "External id": 8, "Input Dims": [[], [3, 50]], )"
             R"("Input type": ["Scalar", "c10::Half"])"),
       Event("kernel", "void vllm::cross_device_reduce_1stage<__half, 4>(int)", 10,
             R"(, "External id": 8)")});
  ASSERT_EQ(trace.entries.size(), 2);
  for (const TraceEntry& entry : trace.entries) EXPECT_EQ(entry.operation->name, "all_reduce");
  EXPECT_EQ(trace.entries[0].inBytes, 400);
  EXPECT_EQ(trace.entries[1].inBytes, 300);
  EXPECT_THAT(trace.groups[trace.entries[1].group].members, ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(m_log.Warnings(), IsEmpty());
}

TEST_F(ProfileReader, DoesNotGuessTheGroupOfACollectiveInALargeJob) {
  const std::vector<std::string> events = {
      Event("cpu_op", "symm_mem::two_shot_all_reduce_", 0,
            R"(, "External id": 8, "Input Dims": [[64]], "Input type": ["float"])"),
      Event("kernel", "void c10d::symmetric_memory::two_shot_all_reduce_kernel<float>()", 10,
            R"(, "External id": 8)")};
  EXPECT_EQ(ReadRank(0, 8, events).entries.at(0).inBytes, 256);
  EXPECT_TRUE(ReadRank(0, 64, events).entries.at(0).isUnsimulated);
}

}  // namespace
}  // namespace railyard::testing
