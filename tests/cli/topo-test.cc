#include <utility>

#include "command-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::HasSubstr;

using Topo = CommandFixture;

TEST_F(Topo, WritesSimaisFilesByteForByte) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Spectrum-X_32g_8gps_200Gbps_A100",
       "-topo Spectrum-X -g 32 -gt A100 -bw 200Gbps -nvbw 2400Gbps"},
      {"Spectrum-X_64g_8gps_200Gbps_A100",
       "-topo Spectrum-X -g 64 -gt A100 -bw 200Gbps -nvbw 2400Gbps"},
      {"Spectrum-X_128g_8gps_100Gbps_A100",
       "-topo Spectrum-X -g 128 -gt A100 -bw 100Gbps -nvbw 2400Gbps"},
      {"Spectrum-X_256g_8gps_400Gbps_H100",
       "-topo Spectrum-X -g 256 -gt H100 -bw 400Gbps -nvbw 2880Gbps"},
      {"Spectrum-X_1024g_8gps_400Gbps_H100", "-topo Spectrum-X -g 1024 -gt H100"},
      {"Rail_Opti_32g_nvlink1360_H100",
       "--ro -g 32 -gt H100 -bw 400Gbps -nvbw 1360Gbps -o Rail_Opti_32g_nvlink1360_H100"},
      {"Rail_Opti_32g_nvlink1440_H100",
       "--ro -g 32 -gt H100 -bw 400Gbps -nvbw 1440Gbps -o Rail_Opti_32g_nvlink1440_H100"},
      {"DCN+SingleToR_256g_8gps_400Gbps_H100", "-topo DCN+ -g 256 -psn 64 -bw 400Gbps"},
      {"DCN+DualToR_128g_8gps_200Gbps_H100", "-topo DCN+ --dt -g 128 -asn 2 -psn 8"},
      {"AlibabaHPN_64g_8gps_DualToR_SinglePlane_200Gbps_H100",
       "-topo AlibabaHPN -g 64 -asn 16 -psn 16"},
      {"AlibabaHPN_64g_8gps_DualToR_DualPlane_200Gbps_H100",
       "-topo AlibabaHPN --dp -g 64 -asn 16 -psn 16"}};
  for (const auto& [name, flags] : cases) {
    Succeed("railyard topo " + flags);
    EXPECT_TRUE(Contents(name) == ReadTextFile(ReferencePath("simai/topologies/" + name))) << name;
  }
}

TEST_F(Topo, EveryLongFlagTakesEffect) {
  EXPECT_EQ(Succeed("railyard topo --topology DCN+ --gpu 2 --gpu_per_server 1 --gpu_type A800 "
                    "--nv_switch_per_server 2 --nvlink_bw 1Tbps --nv_latency 10ns --latency 2us "
                    "--bandwidth 25Gbps --ap_bandwidth 50Gbps --nics_per_aswitch 1 "
                    "--asw_switch_num 2 --psw_switch_num 1 --asw_per_psw 2 --error_rate 0.25 "
                    "--output net"),
            "asw_switch_num: 2\npsw_switch_num: 1\n"
            "Creating Topology of totally 2 segment(s), totally 1 pod(s).\nnet\n");
  EXPECT_EQ(Contents("net"),
            "9 1 4 3 8 A800\n2 3 4 5 6 7 8 \n"
            "0 2 1000Gbps 0.00001ms 0\n0 3 1000Gbps 0.00001ms 0\n0 6 25Gbps 0.002ms 0.25\n"
            "1 4 1000Gbps 0.00001ms 0\n1 5 1000Gbps 0.00001ms 0\n1 7 25Gbps 0.002ms 0.25\n"
            "6 8 50Gbps 0.002ms 0.25\n7 8 50Gbps 0.002ms 0.25\n");
}

TEST_F(Topo, NamesShapesWithoutATemplateAsSimaiDoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "No_Rail_Opti_32g_8gps_SingleToR_400Gbps_H100"},
      {"--dt -bw 50Gb/s", "No_Rail_Opti_32g_8gps_DualToR_50Gbps_H100"},
      {"--ro", "Rail_Opti_SingleToR_32g_8gps_400Gbps_H100"},
      {"--ro --dt", "Rail_Opti_32g_8gps_DualToR_SinglePlane_400Gbps_H100"},
      {"--ro --dt --dp", "Rail_Opti_32g_8gps_DualToR_DualPlane_400Gbps_H100"}};
  for (const auto& [flags, name] : cases) {
    EXPECT_THAT(Succeed("railyard topo " + flags), EndsWith("\n" + name + "\n"));
    EXPECT_THAT(List(), Contains(name));
  }
}

TEST_F(Topo, WarnsOfFlagsThatTheShapeOverrules) {
  EXPECT_THAT(Type("railyard topo -topo Spectrum-X -g 32 --dt -asn 4").err,
              AllOf(HasSubstr("--dt has no effect"), HasSubstr("32 GPUs take 8 ToRs")));
  EXPECT_EQ(Type("railyard topo -topo Spectrum-X -g 32 --ro -asn 8").err, "");
}

TEST_F(Topo, RefusesWhatCannotBeBuilt) {
  ExpectRefusal("railyard topo -topo SpectrumX", "(did you mean Spectrum-X?)");
  ExpectRefusal("railyard topo -topo Spectrum-X -g 9216", "need 144 ToRs");
  ExpectRefusal("railyard topo --ro --dp", "a dual plane needs");
  ExpectRefusal("railyard topo -bw 400", "-bw: the rate is '400'");
  ExpectRefusal("railyard topo -l 1", "-l: the delay has no unit");
  ExpectRefusal("railyard topo -gt 4090", "expected a word such as H100");
  ExpectRefusal("railyard topo -o net.yaml", "-o writes a SimAI topology file");
  ExpectRefusal("railyard topo -o nowhere/net", "nowhere/net: cannot write");
}

}  // namespace
}  // namespace railyard::testing
