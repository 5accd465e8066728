#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

using Presets = SimulationFixture;

TEST_F(Presets, ANameOrAPathInTheRepositoryIsFoundFromAnyFolder) {
  const std::string file = SourcePath("topologies/damaged-32gpu.yaml");
  const std::string description = Succeed("railyard topo --spec " + file);
  EXPECT_EQ(Succeed("railyard topo --spec damaged-32gpu"), description);
  EXPECT_EQ(Succeed("railyard topo --spec topologies/damaged-32gpu.yaml"), description);
  Succeed("railyard replay --trace-path dlrm-8gpu -n net -c dcqcn --hardware h100");
  EXPECT_THAT(Succeed("railyard presets"),
              AllOf(HasSubstr("  damaged-32gpu\n"), HasSubstr("  hpcc-incast\n")));
}

TEST_F(Presets, TheUsersOwnFilesComeFirstAndAMissingOneIsNotHidden) {
  std::filesystem::copy(m_folder.Path() / "net", m_folder.Path() / "damaged-32gpu");
  EXPECT_EQ(Succeed("railyard topo --spec damaged-32gpu"), Succeed("railyard topo --spec net"));
  std::filesystem::create_directory(m_folder.Path() / "configs");
  ExpectRefusal("railyard run -w job.txt -n net -c configs/dcqcn.conf", "configs/dcqcn.conf");
  ExpectRefusal("railyard run -w job.txt -n net -c dcqcn.conf", "dcqcn.conf");
}

TEST_F(Presets, AMisspeltNameGetsTheRightOne) {
  ExpectRefusal("railyard topo --spec damaged-32gp", "(did you mean damaged-32gpu?)");
  ExpectRefusal("railyard sweep rail", "no such file or preset (did you mean rails?)");
  ExpectRefusal("railyard topo --spec nothing-like-it", "cannot read the file");
}

TEST_F(Presets, AStudyNamesThemAndResultsOfTheSameNameDoNotHideThem) {
  std::filesystem::create_directory(m_folder.Path() / "damaged-32gpu");
  m_folder.Write("own.yaml",
                 "command: flows\ntopology: damaged-32gpu\nflags: {permutation: 1kB}\n");
  Succeed("railyard sweep own.yaml -o out");
  EXPECT_THAT(Contents("out/cases.csv"), HasSubstr("done"));
}

}  // namespace
}  // namespace railyard::testing
