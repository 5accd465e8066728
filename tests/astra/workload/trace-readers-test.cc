#include <random>
#include <zlib.h>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "astra/workload/traces/trace-set.h"
#include "tests/support/files.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class TraceReaders : public ::testing::Test {
 protected:
  RankTrace Read(const std::string& contents) {
    return ReadRankTrace(m_folder.Write("t", contents), {}, m_log);
  }

  /// "name in out" for each entry.
  std::vector<std::string> Entries(const std::string& contents) {
    std::vector<std::string> lines;
    for (const TraceEntry& entry : Read(contents).entries) {
      lines.push_back(
          fmt::format("{} {} {}", entry.operation->name, entry.inBytes, entry.outBytes));
    }
    return lines;
  }

  void ExpectRejection(const std::string& contents, const std::string& message) {
    EXPECT_THAT([&] { Read(contents); }, Rejects(message));
  }

  std::vector<std::uint32_t> RanksIn(const std::string& path) {
    std::vector<std::uint32_t> ranks;
    for (const RankTrace& trace : ReadTraceSet({.path = m_folder.Path() / path}, m_log).traces) {
      ranks.push_back(trace.rank.value());
    }
    return ranks;
  }

  static std::string Gzipped(std::string text) {
    z_stream stream{};
    deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
    std::string bytes(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(text.data());
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_out = static_cast<uInt>(bytes.size());
    deflate(&stream, Z_FINISH);
    bytes.resize(stream.total_out);
    deflateEnd(&stream);
    return bytes;
  }

  /// An all-reduce of 400 bytes in each format.
  static std::vector<std::string> Samples() {
    return {
        JsonList({ParamEntry("all_reduce", 100)}),
        ExecutionTrace({ExecutionNode(2, 100, R"(1, ["0", ""], 0, "allreduce", [], [], 0, 1, 2)")}),
        KinetoTrace(0, 2, {KinetoKernel{0, 5, 1, "allreduce", 100}.Text()}),
        ChakraTrace({{.type = ChakraRecord::kCollective,
                      .attributes = {{"comm_type", 0}, {"comm_size", 400}}}})};
  }

  ScratchFolder m_folder;
  Log m_log;
};

TEST_F(TraceReaders, TellEachFormatByItsContentPlainOrGzipped) {
  std::vector<std::string_view> formats;
  for (const std::string& sample : Samples()) {
    formats.push_back(Read(sample).format);
    EXPECT_THAT(Entries(sample), ElementsAre(HasSubstr("all_reduce 400")));
    EXPECT_EQ(Entries(Gzipped(sample)), Entries(sample));
  }
  EXPECT_THAT(formats, ElementsAre("basic", "et", "kineto", "chakra"));
}

TEST_F(TraceReaders, ReadJsonAsEditorsSaveIt) {
  const std::string clean = Samples()[0];
  std::string utf16 = "\xff\xfe";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& saved : {"\ufeff" + clean, "\r\n " + clean + "\r\n", utf16}) {
    EXPECT_THAT(Entries(saved), ElementsAre("all_reduce 400 400"));
  }
}

TEST_F(TraceReaders, ReadAcrossBlocks) {
  const std::vector<std::string> entries(4000, ParamEntry("all_reduce", 12345));
  EXPECT_THAT(Entries(JsonList(entries)),
              ::testing::AllOf(::testing::SizeIs(4000), ::testing::Each("all_reduce 49380 49380")));
  std::vector<ChakraRecord> nodes;
  for (std::uint64_t id = 0; id < 300; ++id)
    nodes.push_back({.id = id, .name = std::string(1000, 'x')});
  EXPECT_EQ(Read(ChakraTrace(nodes)).entries.size(), 300);
}

TEST_F(TraceReaders, TakeParamsSpellingsAndSkipUnknownOperations) {
  const std::string text = JsonList(
      {R"({"comms": "AllToAllv", "inMsgSize": 6, "outMsgSize": 4.0, "dtype": "Long", "inSplit": [1, 2]})",
       R"({"comms": "_all_gather_base", "in_msg_size": 2, "out_msg_size": 4, "dtype": "torch.half"})",
       ParamEntry("teleport", 1)});
  EXPECT_THAT(Entries(text),
              ElementsAre("all_to_allv 48 32", "all_gather_base 4 8", "nothing 0 0"));
  const RankTrace trace = Read(text);
  EXPECT_THAT(trace.List(trace.entries[0].inSplit), ElementsAre(16, 32)) << "rows of two elements";
  EXPECT_THAT(m_log.Warnings(), ElementsAre(HasSubstr("'teleport' is unknown")));
}

TEST_F(TraceReaders, TimeParamsComputeByItsSlowerLimit) {
  const RankTrace trace = Read(JsonList(
      {R"({"compute": "gemm", "dtype": "half", "mm_dim": 10000, "count": 3})",
       R"({"compute": "gemm", "dtype": "half", "mm0_dim0": 1, "mm0_dim1": 1000, "mm1_dim1": 1000})",
       R"({"compute": "emb_lookup", "emb_dim": 100, "batch_size": 10, "num_emb_tables": 2, "bag_size": 5})"}));
  EXPECT_NEAR(static_cast<double>(trace.entries[0].duration), 3 * 2e12 / 312, 1);
  EXPECT_NEAR(static_cast<double>(trace.entries[1].duration), 2 * 1'002'000 / 2.039, 1);
  EXPECT_NEAR(static_cast<double>(trace.entries[2].duration), 40'000 / 2.039, 1);
}

TEST_F(TraceReaders, SortOldExecutionTracesAndFindTheirGroups) {
  const RankTrace trace = Read(R"({"schema": "1.0.1", "nodes": [
    {"id": 9, "name": "record_param_comms", "inputs": [5, 0, 1, "wait", [], []], "outputs": []},
    {"id": 8, "name": "nccl:send", "inputs": [[1, 2, 0, 10, 2, "cuda:0"]]},
    {"id": 7, "name": "record_param_comms", "outputs": [], "inputs":
      [[[1, 2, 0, 10, 2, "cuda:0"], [3, 4, 0, 5, 2, "cuda:0"]], 5, 77, 1, "send", [], []]},
    {"id": 2, "name": "## process_group:init ##",
     "inputs": ["[{\"pg_name\": \"3\", \"backend_id\": 77, \"ranks\": [2, 6]}]"]}]})");
  ASSERT_EQ(trace.entries.size(), 2);
  EXPECT_EQ(trace.entries[0].inBytes, 30);
  EXPECT_EQ(trace.entries[0].peer, 6);
  EXPECT_EQ(trace.entries[1].request, trace.entries[0].request);
}

TEST_F(TraceReaders, GiveOldKernelsTheSizeOfTheCallThatLaunchedThem) {
  const std::string kernel = R"({"ph": "X", "cat": "Kernel", "name": "ncclKernel_SendRecv",
      "ts": 900, "dur": 7, "args": {"stream": 1, "correlation": 4}})";
  const RankTrace trace = Read(KinetoTrace(
      0, 2,
      {kernel,
       R"({"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "tid": 3, "ts": 15, "dur": 1,
          "args": {"correlation": 4}})",
       R"({"ph": "X", "cat": "user_annotation", "name": "nccl:all_to_all", "tid": 3, "ts": 10,
          "dur": 9, "args": {"Input Dims": [[3, 5]], "Input type": ["long int"]}})"}));
  ASSERT_EQ(trace.entries.size(), 1);
  EXPECT_EQ(trace.entries[0].operation->name, "all_to_all");
  EXPECT_EQ(trace.entries[0].inBytes, 120);
  EXPECT_EQ(trace.entries[0].duration, 7 * kMicrosecond);
  ExpectRejection(KinetoTrace(0, 2, {kernel}), "record_shapes=True");
}

TEST_F(TraceReaders, PutChakraNodesAfterTheirDependencies) {
  const RankTrace trace = Read(ChakraTrace({{.id = 1, .dependencies = {3}, .durationUs = 1},
                                            {.id = 3, .durationUs = 3},
                                            {.id = 2, .durationUs = 2}}));
  EXPECT_EQ(trace.entries[0].duration, 2 * kMicrosecond);
  EXPECT_EQ(trace.entries[2].duration, kMicrosecond);
  EXPECT_THAT(trace.List(trace.entries[2].dependencies), ElementsAre(1));
}

TEST_F(TraceReaders, SayWhereAndWhyJsonIsBad) {
  const std::string good = ParamEntry("all_reduce", 1);
  ExpectRejection("", "the file is empty");
  ExpectRejection(R"({"a": 1})", "not a trace, expected a PARAM trace");
  ExpectRejection(R"({"schema": "1.0.1"})", "expected a list nodes");
  ExpectRejection("[" + good + ",\n{\"comms\": \"wa", "t:2: the file is truncated");
  ExpectRejection("[\n\n{]  ", "t:3: corrupt JSON at byte 4");
  ExpectRejection(std::string(100'000, '['), "nest over 200 deep");
  ExpectRejection(JsonList({good, "7"}), "t:2: an entry is '7', expected an object");
  ExpectRejection(R"([{"comms": "reduce", "dtype": "int"}])", "t:1: in_msg_size is missing");
  ExpectRejection(R"([{"comms": "reduce", "dtype": "real"}])", "dtype is 'real'");
  ExpectRejection(JsonList({good, ParamEntry("reduce", 1ULL << 60)}), "t:2: reduce has");
  ExpectRejection(R"([{"comms": "init", "pg_id": 1, "global_ranks": [4, 4]}])", "rank 4 twice");
  const std::string zipped = Gzipped(Samples()[0]);
  ExpectRejection(zipped.substr(0, zipped.size() - 9), "the gzip data is truncated");
  ExpectRejection(zipped.substr(0, zipped.size() - 8) + "12345678", "the gzip data is corrupt");
}

TEST_F(TraceReaders, SayWhereAndWhyChakraIsBad) {
  const std::string good = ChakraTrace({{.id = 1}});
  ExpectRejection(good.substr(0, good.size() - 1), "record 2 at byte 8: the file is truncated");
  ExpectRejection(good + "\xff\xff\xff\xff\x7f", "record 3 at byte 23: the file is corrupt");
  ExpectRejection(good + "\x02\x0f\x01", "the file is corrupt");
  ExpectRejection(ChakraTrace({{.id = 1}, {.id = 1}}), "record 3: a second node has id 1");
  ExpectRejection(ChakraTrace({{.id = 1, .dependencies = {5}}}), "node 5, which is missing");
  ExpectRejection(ChakraTrace({{.id = 0, .dependencies = {1}},
                               {.id = 1, .dependencies = {2}},
                               {.id = 2, .dependencies = {1}}}),
                  "cyclic: node 1 -> 2 -> 1");
  ExpectRejection(
      ChakraTrace({{.type = ChakraRecord::kSend, .attributes = {{"comm_size", 1ULL << 50}}}}),
      "comm_size is 1125899906842624");
}

TEST_F(TraceReaders, RefuseAFileThatExpandsBeyondTheLimitBeforeItsEnd) {
  // Members of a gzip file follow each other. This one would unpack to 2 GiB, and is cut short.
  const ChakraRecord node{.type = 0, .name = std::string(1 << 20, 'x')};
  const std::string member = Gzipped(node.Bytes());
  std::string file = Gzipped(ChakraTrace({}));
  for (int copy = 0; copy < 2048; ++copy) file += member;
  ExpectRejection(file.substr(0, file.size() - 9), "beyond the limit of 256 MiB and 100 times");
}

TEST_F(TraceReaders, KeepNoMoreRecordsThanAFilesSizeAccountsFor) {
  const TraceInput input(m_folder.Write("t", std::string(4000, ' ')));
  EXPECT_NO_THROW(input.ExpectRoomFor((1 << 21) + 1000));
  EXPECT_THAT([&] { input.ExpectRoomFor((1 << 21) + 1001); }, Rejects("one for each 4 bytes"));
}

TEST_F(TraceReaders, SimulateAnExecutionTracesOtherCollectivesWhereTheirGroupIsKnown) {
  const auto operation = [](int id, std::string_view name, std::string_view group) {
    return fmt::format(R"({{"id": {}, "name": "{}", "inputs": {{"values": )"
                       R"([[1, 2, 0, 64, 2, "cuda:0"], "sum", "{}"]}}}})",
                       id, name, group);
  };
  const RankTrace trace = Read(ExecutionTrace(
      {R"({"id": 1, "name": "## process_group:init ##", "inputs": {"values": )"
       R"(["[{\"pg_name\": \"4\", \"ranks\": [2, 3]}, {\"pg_name\": \"5\", \"ranks\": [0, 2]}]"]}})",
       operation(2, "symm_mem::one_shot_all_reduce", "4"),
       operation(3, "symm_mem::one_shot_all_reduce", "6"), operation(4, "gloo:all_reduce", "4")}));
  ASSERT_EQ(trace.entries.size(), 3);
  EXPECT_EQ(trace.entries[0].inBytes, 128);
  EXPECT_THAT(trace.groups[trace.entries[0].group].members, ElementsAre(2, 3));
  EXPECT_FALSE(trace.entries[0].isUnsimulated);
  EXPECT_TRUE(trace.entries[1].isUnsimulated && trace.entries[2].isUnsimulated);
}

TEST_F(TraceReaders, ReadOrRejectAnyDamagedFile) {
  std::mt19937 random(1);
  int rejected = 0;
  for (const std::string& sample : Samples()) {
    for (int trial = 0; trial < 150; ++trial) {
      std::string damaged = sample;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      try {
        Read(damaged);
      } catch (const InputError&) {
        ++rejected;
      }
    }
  }
  EXPECT_GT(rejected, 300);
}

TEST_F(TraceReaders, FindEachRanksFile) {
  const std::string trace = Samples()[0];
  for (const char* name :
       {"a.10.json", "a.2.json.gz", "b_rank-1_step7.json", "summary.json", "3.txt"}) {
    m_folder.Write(name, trace);
  }
  EXPECT_THAT(RanksIn(""), ElementsAre(1, 2, 10));
  EXPECT_THAT(RanksIn("a"), ElementsAre(2, 10));
  m_folder.Write("c.2.json", trace);
  EXPECT_THAT([&] { RanksIn(""); }, Rejects("are both for rank 2"));
  EXPECT_THAT([&] { RanksIn("d"); }, Rejects("there is no such file"));
  m_folder.Write("host_17.json", KinetoTrace(1, 2, {}));
  m_folder.Write("host_90.json", KinetoTrace(0, 2, {}));
  EXPECT_THAT(RanksIn("host"), ElementsAre(0, 1));
}

}  // namespace
}  // namespace railyard::testing
