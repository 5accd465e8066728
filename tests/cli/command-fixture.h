#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "common/fields.h"
#include "common/text-reader.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace railyard::testing {

/// Runs the programs in an empty folder, as a user would.
class CommandFixture : public ::testing::Test {
 protected:
  /// `command` is split at spaces, and starts with the program's name.
  ProcessResult Type(const std::string& command, ProcessOptions options = {}) const {
    std::vector<std::string> words = Fields::Of(command, {}).Words();
    words[0] = ProgramPath(words[0]).string();
    options.cwd = m_folder.Path();
    return RunProcess(words, options);
  }

  /// Expects success, and gives standard output.
  std::string Succeed(const std::string& command, const ProcessOptions& options = {}) const {
    const ProcessResult result = Type(command, options);
    EXPECT_EQ(result.status, 0) << command << "\n" << result.err;
    return result.out;
  }

  /// Expects status 2 with `cause`, and the folder as it was.
  void ExpectRefusal(const std::string& command, const std::string& cause) const {
    const std::vector<std::string> before = List();
    const ProcessResult result = Type(command);
    EXPECT_EQ(result.status, 2) << command;
    EXPECT_THAT(result.err, ::testing::HasSubstr(cause)) << command;
    EXPECT_EQ(result.out, "") << command;
    EXPECT_EQ(List(), before) << command;
  }

  std::string Contents(const std::string& name) const {
    return ReadTextFile(m_folder.Path() / name);
  }

  std::vector<std::string> List(const std::string& folder = ".") const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(m_folder.Path() / folder)) {
      names.push_back(entry.path().filename().string());
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  ScratchFolder m_folder;
};

}  // namespace railyard::testing
