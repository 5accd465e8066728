#include <fmt/core.h>

#include "astra/collectives/msccl/msccl-reader.h"
#include "common/text-reader.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

/// "TYPE SRCBUF SRCOFF DSTBUF DSTOFF CNT DEPID DEPS HASDEP" for each step, with "|" between them.
std::string ThreadBlockXml(int id, int peer, const std::string& steps) {
  std::string xml = fmt::format("<tb id='{0}' send='{1}' recv='{1}' chan='0'>\n", id, peer);
  Fields words = Fields::Of(steps, {});
  for (int number = 0; !words.AtEnd(); ++number) {
    xml += fmt::format("<step s='{}'", number);
    for (const char* key :
         {"type", "srcbuf", "srcoff", "dstbuf", "dstoff", "cnt", "depid", "deps", "hasdep"}) {
      xml += fmt::format(" {}='{}'", key, words.Word(key));
    }
    xml += "/>\n";
    if (!words.AtEnd()) words.Word("the bar");
  }
  return xml + "</tb>\n";
}

class MscclFiles : public ::testing::Test {
 protected:
  /// Two GPUs and two chunks. Each GPU has a thread block for its peer, and one for `local` steps.
  MscclProgram ReadPair(const std::string& coll, const std::array<std::string, 2>& steps,
                        const std::array<std::string, 2>& local = {}) const {
    std::string xml = fmt::format(
        "<algo proto='Simple' nchunksperloop='2' ngpus='2' coll='{}' inplace='0'>\n", coll);
    for (const int gpu : {0, 1}) {
      const auto at = static_cast<std::size_t>(gpu);
      xml += fmt::format("<gpu id='{}' i_chunks='{}' o_chunks='{}' s_chunks='2'>\n{}{}</gpu>\n",
                         gpu, coll == "allgather" ? 1 : 2, coll == "reduce_scatter" ? 1 : 2,
                         ThreadBlockXml(0, 1 - gpu, steps.at(at)),
                         ThreadBlockXml(1, -1, local.at(at)));
    }
    return ReadMscclXml(m_folder.Write("a.xml", xml + "</algo>\n"));
  }

  /// Reads the example with the first `from` changed.
  auto ReadingPairsWith(const std::string& from, const std::string& to) const {
    std::string xml = ReadTextFile(SourcePath("configs/msccl/allreduce-pairs-4gpu.xml"));
    xml.replace(xml.find(from), from.size(), to);
    return [path = m_folder.Write("a.xml", xml)] { ReadMscclXml(path); };
  }

  ScratchFolder m_folder;
};

TEST_F(MscclFiles, EachCollectiveIsHeldToItsDefinition) {
  const std::vector<std::pair<std::string, std::array<std::string, 2>>> algorithms = {
      {"allreduce", {"s i 0 o 0 2 -1 -1 0 | r i 0 o 0 2 -1 -1 0", "rrcs i 0 o 0 2 -1 -1 0"}},
      {"allgather",
       {"s i 0 o 0 1 -1 -1 0 | r i 0 o 1 1 -1 -1 0 | cpy i 0 o 0 1 -1 -1 0",
        "s i 0 o 0 1 -1 -1 0 | r i 0 o 0 1 -1 -1 0 | cpy i 0 o 1 1 -1 -1 0"}},
      {"reduce_scatter",
       {"s i 1 o 0 1 -1 -1 0 | rrc i 0 o 0 1 -1 -1 0",
        "s i 0 o 0 1 -1 -1 0 | r i 0 o 0 1 -1 -1 0 | ra i 1 o 0 1 -1 -1 0"}},
      {"alltoall",
       {"s i 1 o 0 1 -1 -1 0 | r i 0 o 1 1 -1 -1 0 | cpy i 0 o 0 1 -1 -1 0",
        "s i 0 o 0 1 -1 -1 0 | r i 0 o 0 1 -1 -1 0 | cpy i 1 o 1 1 -1 -1 0"}},
      {"broadcast", {"r i 0 o 0 2 -1 -1 0", "s i 0 o 0 2 -1 -1 0 | cpy i 0 o 0 2 -1 -1 0"}},
      {"reduce", {"s i 0 o 0 2 -1 -1 0", "nop i -1 o -1 0 -1 -1 0 | rrc i 0 o 0 2 -1 -1 0"}},
  };
  for (const auto& algorithm : algorithms) {
    const bool hasRoot = algorithm.first == "broadcast" || algorithm.first == "reduce";
    EXPECT_EQ(ReadPair(algorithm.first, algorithm.second).root, hasRoot ? 1U : 0U);
    if (algorithm.first == "allreduce") continue;
    EXPECT_THAT([&] { ReadPair("allreduce", algorithm.second); },
                Rejects("the all_reduce is wrong out of place"));
  }
}

TEST_F(MscclFiles, ADeadlockIsFollowedRoundItsCircle) {
  const std::string receivesFirst = "r i 0 s 0 2 -1 -1 0 | s i 0 s 0 2 -1 -1 0";
  EXPECT_THAT(
      [&] {
        ReadPair("allreduce", {receivesFirst, receivesFirst});
      },
      Rejects("a.xml:4: deadlock: thread block 0 of GPU 0 waits on line 4 for data from "
              "thread block 0 of GPU 1, which waits on line 12 for data from thread block "
              "0 of GPU 0, which closes the circle"));
  const std::string send = "s i 0 s 0 1 -1 -1 0 | ";
  const std::string floods = send + send + send + "r i 0 s 0 1 -1 -1 0";
  EXPECT_THAT([&] { ReadPair("allreduce", {floods, floods}); }, Rejects("room in the buffer"));
}

TEST_F(MscclFiles, AMissingDependencyShows) {
  const std::array<std::string, 2> steps = {"s i 0 o 0 2 -1 -1 0", "r i 0 s 0 2 -1 -1 1"};
  const std::string own = "cpy i 0 o 0 2 -1 -1 0";
  EXPECT_EQ(ReadPair("broadcast", steps, {own, "cpy s 0 o 0 2 0 0 0"}).root, 0U);
  EXPECT_THAT(
      [&] {
        ReadPair("broadcast", steps, {own, "cpy s 0 o 0 2 -1 -1 0"});
      },
      Rejects("a dependency is missing"));
}

TEST_F(MscclFiles, FaultsAreGivenWithTheirLines) {
  EXPECT_THAT(ReadingPairsWith("</gpu>", "</gp>"), Rejects("a.xml:27: start-end tags mismatch"));
  EXPECT_THAT(ReadingPairsWith("\"allreduce\"", "\"custom\""),
              Rejects("a.xml:2: coll is 'custom'"));
  EXPECT_THAT(ReadingPairsWith("ngpus=\"4\"", "ngpus=\"5\""), Rejects("but 4 are described"));
  EXPECT_THAT(ReadingPairsWith("type=\"s\"", "type=\"put\""), Rejects("a.xml:5: type is 'put'"));
  EXPECT_THAT(ReadingPairsWith(" cnt=\"1\"", ""), Rejects("a.xml:5: <step> has no cnt"));
  EXPECT_THAT(ReadingPairsWith("srcoff=\"1\"", "srcoff=\"4\""), Rejects("reach beyond"));
  EXPECT_THAT(ReadingPairsWith("cnt=\"1\"", "cnt=\"2\""), Rejects("the 2 of the send on line 5"));
  EXPECT_THAT(ReadingPairsWith("hasdep=\"1\"", "hasdep=\"0\""), Rejects("with hasdep=\"1\""));
  EXPECT_THAT(ReadingPairsWith("send=\"1\"", "send=\"2\""), Rejects("a second thread block"));
  EXPECT_THAT(ReadingPairsWith("chan=\"0\"", "chan=\"1\""), Rejects("at only this end"));
  EXPECT_THAT(ReadingPairsWith("type=\"re\"", "type=\"nop\""),
              Rejects("GPU 0 ends with a sum of 3 copies of chunk 0 in output chunk 0, expected "
                      "the sum of every GPU's chunk 0"));
}

}  // namespace
}  // namespace railyard::testing
