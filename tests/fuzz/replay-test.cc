#include <filesystem>

#include <gmock/gmock.h>

#include "fuzz-targets.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

/// The seeds and what fuzzing has found. A file's name says whether it is good or bad.
TEST(FuzzInputs, AreReadOrRefusedAsTheirNamesSay) {
  for (const FuzzTarget& target : FuzzTargets()) {
    std::size_t goodFiles = 0;
    const std::filesystem::path folder = SourcePath("tests/fuzz/inputs") / target.name;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
      const auto read = [&] { target.read(file); };
      if (file.filename().string().starts_with("good-")) {
        EXPECT_THAT(read, ::testing::Not(::testing::Throws<std::exception>())) << file;
        ++goodFiles;
      } else {
        EXPECT_THAT(read, Rejects(file.string())) << file;
      }
    }
    EXPECT_GT(goodFiles, 0) << target.name;
  }
}

}  // namespace
}  // namespace railyard::testing
