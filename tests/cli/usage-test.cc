#include "command-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

using Usage = CommandFixture;

TEST_F(Usage, EveryCommandHasHelpAndAVersion) {
  EXPECT_THAT(Succeed("railyard --help"), AllOf(HasSubstr("  run "), HasSubstr("  topo ")));
  EXPECT_THAT(Succeed("railyard run --help"), HasSubstr("--set KEY=VALUE"));
  EXPECT_THAT(Succeed("railyard topo -h"), HasSubstr("-gps, --gpu_per_server N"));
  EXPECT_THAT(Succeed("SimAI_simulator -h"), HasSubstr("usage: SimAI_simulator -w"));
  EXPECT_THAT(Succeed("railyard --version"), ContainsRegex("^railyard [0-9]+\\.[0-9]+"));
  EXPECT_EQ(Succeed("SimAI_simulator --version"), Succeed("railyard --version"));
}

TEST_F(Usage, TheManPageHasEveryCommandsFlags) {
  EXPECT_THAT(Succeed("railyard --man-page"),
              AllOf(HasSubstr(".SS \\&railyard sweep\n"), HasSubstr("\\-\\-fast\\-forward")));
  EXPECT_THAT(Succeed("SimAI_analytical --man-page"), HasSubstr("\\-busbw"));
}

TEST_F(Usage, SubcommandsFlagsChoicesKeysAndPresetsAreCompleted) {
  EXPECT_EQ(Succeed("railyard --complete sw"), "sweep\n");
  EXPECT_EQ(Succeed("railyard --complete run -w job --fast"), "--fast-forward\n");
  EXPECT_EQ(Succeed("railyard --complete run --reuse o"), "on\noff\n");
  EXPECT_EQ(Succeed("railyard --complete flows --set CC_MO"), "CC_MODE=\n");
  EXPECT_EQ(Succeed("railyard --complete sweep overs"), ":files\noversubscription\n");
  EXPECT_EQ(Succeed("railyard --complete run --seed 1"), "");
  EXPECT_EQ(Succeed("SimAI_simulator --complete -n damaged"), ":files\ndamaged-32gpu\n");
}

TEST_F(Usage, ASlipGetsASuggestion) {
  ExpectRefusal("railyard", "usage: railyard SUBCOMMAND");
  ExpectRefusal("railyard top", "unknown subcommand 'top' (did you mean topo?)");
  ExpectRefusal("railyard topo --topo DCN+", "(did you mean -topo?)");
  ExpectRefusal("railyard topo -ro", "(did you mean --ro?)");
  ExpectRefusal("railyard run --sed 2", "(did you mean --set?)");
}

TEST_F(Usage, FlagsAreNotGuessedFromAPrefix) {
  ExpectRefusal("railyard topo --gpu_per 4", "unknown flag '--gpu_per'");
  ExpectRefusal("railyard topo -gtA100", "unknown flag '-gtA100'");
}

TEST_F(Usage, AValueMustBeThereAndBelongToAFlag) {
  ExpectRefusal("railyard topo -g", "-g has no value, expected -g N");
  ExpectRefusal("railyard topo -g -gps 4", "-g has no value");
  ExpectRefusal("railyard topo -g -8", "-g: the number is '-8'");
  ExpectRefusal("railyard topo --ro=1", "--ro takes no value");
  ExpectRefusal("railyard topo --ro 1", "unexpected '1'");
}

TEST_F(Usage, AValueMayBeJoinedToItsFlag) {
  EXPECT_THAT(Succeed("railyard topo -g16 -gps=4 --gpu_type=A800"),
              HasSubstr("No_Rail_Opti_16g_4gps_SingleToR_400Gbps_A800"));
}

}  // namespace
}  // namespace railyard::testing
