// --model nccl against nccl-tests on real clusters.

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "common/csv-rows.h"
#include "common/percentile.h"
#include "common/text-reader.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace railyard::testing {
namespace {

/// Its parameter is the value of a flag of `railyard validate`.
class NcclTestsData : public ::testing::TestWithParam<const char*> {
 protected:
  void Validate(const std::vector<std::string>& flags) const {
    std::vector<std::string> words = {
        ProgramPath("railyard"), "validate", ReferencePath("nccl-tests"), "--model", "nccl", "-o",
        m_folder.Path()};
    words.insert(words.end(), flags.begin(), flags.end());
    const ProcessResult result = RunProcess(words);
    ASSERT_EQ(result.status, 0) << result.err;
  }

  /// In percent and without their signs, of the rows that `isWanted`.
  template <typename Filter>
  std::vector<double> Errors(const std::string& file, const std::string& column,
                             Filter isWanted) const {
    std::vector<double> errors;
    VisitCsvRows(ReadTextFile(m_folder.Path() / file), file, [&](const CsvRow& row) {
      if (isWanted(row)) errors.push_back(std::abs(std::stod(row.Text(column))));
    });
    return errors;
  }

 private:
  ScratchFolder m_folder;
};

using RealClusters = NcclTestsData;
using RealPlateaus = NcclTestsData;

bool IsLargePoint(const CsvRow& row) {
  return row.Count("size_bytes") >= 16U << 20U;
}

TEST_P(RealClusters, TimesAgreeWithinTheStatedErrors) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  Validate({"--largest", GetParam()});
  for (const char* column : {"error_percent", "leave_one_out_error_percent"}) {
    const std::vector<double> large = Errors("errors.csv", column, IsLargePoint);
    const std::vector<double> small = Errors("errors.csv", column, std::not_fn(IsLargePoint));
    ASSERT_GT(std::min(small.size(), large.size()), 100);
    EXPECT_LE(PercentileOfUnsorted(large, 50), 5) << column;
    EXPECT_LE(PercentileOfUnsorted(large, 90), 12) << column;
    EXPECT_LE(PercentileOfUnsorted(small, 50), 10) << column;
  }
  const auto hasRoot = [](const CsvRow& row) {
    const std::string id = row.Text("run_id");
    return id.find("-broadcast-") != std::string::npos || id.find("-reduce-") != std::string::npos;
  };
  EXPECT_THAT(
      Errors("errors.csv", "leave_one_out_error_percent", hasRoot),
      ::testing::AllOf(::testing::SizeIs(::testing::Ge(6)), ::testing::Each(::testing::Le(8))));
}

TEST_P(RealPlateaus, AgreeWithinTheStatedError) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  Validate({"--only", std::string("plateau-b200-") + GetParam()});
  EXPECT_THAT(Errors("plateau-errors.csv", "error_percent", [](const CsvRow&) { return true; }),
              ::testing::ElementsAre(::testing::Le(8)));
}

INSTANTIATE_TEST_SUITE_P(LargeCases, RealClusters, ::testing::Values("2G"));
INSTANTIATE_TEST_SUITE_P(LargeCases, RealPlateaus,
                         ::testing::Values("4n-all_reduce-ring", "4n-all_reduce-tree",
                                           "4n-all_reduce-nvlstree"));

}  // namespace
}  // namespace railyard::testing
