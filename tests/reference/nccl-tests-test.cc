// --model nccl with the stock profiles, against nccl-tests on real clusters.

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "common/percentile.h"
#include "common/text-reader.h"
#include "common/words.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace railyard::testing {
namespace {

class RealClusters : public ::testing::TestWithParam<const char*> {};

TEST_P(RealClusters, TimesAgreeWithinTheStatedErrors) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const ScratchFolder folder;
  const ProcessResult result =
      RunProcess({ProgramPath("railyard"), "validate", ReferencePath("nccl-tests"), "--model",
                  "nccl", "--largest", GetParam(), "-o", folder.Path()});
  ASSERT_EQ(result.status, 0) << result.err;
  const std::vector<std::string> lines = Split(ReadTextFile(folder.Path() / "errors.csv"), '\n');
  std::vector<double> small;
  std::vector<double> large;
  for (std::size_t i = 1; i + 1 < lines.size(); ++i) {
    const std::vector<std::string> cells = Split(lines[i], ',');
    (std::stoull(cells.at(1)) < 16 << 20 ? small : large)
        .push_back(std::abs(std::stod(cells.at(5)) / std::stod(cells.at(4)) - 1));
  }
  ASSERT_GT(std::min(small.size(), large.size()), 100);
  std::sort(small.begin(), small.end());
  std::sort(large.begin(), large.end());
  EXPECT_LE(Percentile(large, 50), 0.05);
  EXPECT_LE(Percentile(large, 90), 0.15);
  EXPECT_LE(Percentile(small, 50), 0.15);
}

INSTANTIATE_TEST_SUITE_P(LargeCases, RealClusters, ::testing::Values("512M"));

}  // namespace
}  // namespace railyard::testing
