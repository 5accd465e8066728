#include "command-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::HasSubstr;

class MscclCommand : public CommandFixture {
 protected:
  MscclCommand() {
    for (const std::string name : {"pairs", "ring"}) {
      m_folder.Write(name + ".xml",
                     ReadTextFile(SourcePath("configs/msccl/allreduce-" + name + "-4gpu.xml")));
    }
    Succeed("railyard topo -g 8 -nvbw 3600Gbps -o server");
  }

  const std::string m_bench =
      "railyard bench -n server -o out --collective all_reduce "
      "--set MSCCL_XML_FILES=pairs.xml:ring.xml ";
};

TEST_F(MscclCommand, EachSizeTakesTheFileThatFitsIt) {
  const ProcessResult result =
      Type(m_bench + "--ranks 4 --b 512K --e 32M --f 64 --set HW_SIMPLE_CHANNEL_GBS=10");
  EXPECT_EQ(result.err, "");
  const std::string table = Contents("out/bench.csv");
  EXPECT_THAT(table, HasSubstr(",524288,msccl:pairs,"));
  const std::string ring = ",33554432,msccl:ring,";
  ASSERT_THAT(table, HasSubstr(ring));
  // Four loops of seven steps copy 2 MiB each, the last uncounted, and latencies add a little.
  const double copyUs = (4 * 7 - 1) * 2097152 / 10e3;
  const double timeUs = std::stod(table.substr(table.find(ring) + ring.size()));
  EXPECT_GT(timeUs, copyUs);
  EXPECT_LT(timeUs, 1.03 * copyUs);
}

TEST_F(MscclCommand, AFileServesBothEndsOfItsRange) {
  std::string xml = Contents("pairs.xml");
  const std::string range = R"(minBytes="0" maxBytes="1048575")";
  m_folder.Write("pairs.xml",
                 xml.replace(xml.find(range), range.size(), R"(minBytes="2048" maxBytes="8192")"));
  Succeed(
      "railyard bench -n server -o out --ranks 4 --b 1K --e 16K --set MSCCL_XML_FILES=pairs.xml");
  for (const char* row :
       {",1024,ring/", ",2048,msccl:pairs,", ",8192,msccl:pairs,", ",16384,ring/"}) {
    EXPECT_THAT(Contents("out/bench.csv"), HasSubstr(row));
  }
}

TEST_F(MscclCommand, SaysWhenAFileCannotApply) {
  ExpectRefusal(m_bench + "--ranks 4 --b 1K --e 1K --c 1", "pairs.xml:2: --c 1 and");
  EXPECT_THAT(Type(m_bench + "--b 1K --e 1K").err,
              HasSubstr("ring.xml:2: the algorithm is never used: it takes all_reduce on 4 ranks"));
}

}  // namespace
}  // namespace railyard::testing
