#pragma once

#include <string>
#include <vector>

#include "simulation-fixture.h"

namespace railyard::testing {

class CheckFixture : public SimulationFixture {
 protected:
  /// What `railyard check --json` prints for each file that it accepts, less the file's name.
  std::vector<nlohmann::json> FactsOfEach(const std::string& arguments) const {
    std::vector<nlohmann::json> all;
    for (const std::string& line : Split(Succeed("railyard check --json " + arguments), '\n')) {
      if (!line.empty()) all.emplace_back(nlohmann::json::parse(line)).erase("file");
    }
    return all;
  }

  nlohmann::json Facts(const std::string& path) const {
    const std::vector<nlohmann::json> all = FactsOfEach(path);
    return all.empty() ? nlohmann::json() : all.front();
  }

  /// Expects status 2 with `cause`, whatever was printed of the files before.
  void ExpectMisfit(const std::string& arguments, const std::string& cause) const {
    const ProcessResult result = Type("railyard check " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, ::testing::HasSubstr(cause)) << arguments;
  }
};

}  // namespace railyard::testing
