#pragma once

#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace railyard::testing {

/// The fixture of a suite whose cases are read from the reference data. Instantiate it with
/// ReferenceCases() and ReferenceCaseName.
template <typename Case>
class ReferenceCaseTest : public ::testing::TestWithParam<std::optional<Case>> {
 protected:
  void SetUp() override {
    RAILYARD_NEEDS_REFERENCE_DATA();
    ASSERT_TRUE(this->GetParam().has_value()) << "the reference data holds no such case";
  }

  const Case& GetCase() const { return *this->GetParam(); }
};

/// GoogleTest passes over an empty list in silence, so that becomes one test, which skips or fails.
template <typename Case>
auto ReferenceCases(const std::vector<Case>& cases) {
  std::vector<std::optional<Case>> values(cases.begin(), cases.end());
  if (values.empty()) values.emplace_back();
  return ::testing::ValuesIn(values);
}

/// As the case's PrintTo() writes it.
template <typename Case>
std::string ReferenceCaseName(const ::testing::TestParamInfo<std::optional<Case>>& test) {
  return test.param ? ::testing::PrintToString(*test.param) : "none";
}

}  // namespace railyard::testing
