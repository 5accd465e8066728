#include <cerrno>
#include <iterator>

#include "common/output-file.h"
#include "common/text-reader.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

std::ptrdiff_t FilesIn(const ScratchFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.Path()), {});
}

void WriteFile(const std::filesystem::path& path, std::string_view contents) {
  OutputFile file(path);
  file.Write(contents);
  file.Commit();
}

auto ReportsAFullDisk() {
  return ::testing::ThrowsMessage<std::runtime_error>(
      ::testing::HasSubstr("/dev/full: cannot write the file: No space left"));
}

TEST(OutputFile, AppearsOnlyWhenCommitted) {
  const ScratchFolder folder;
  OutputFile file(folder.Path() / "out.csv");
  file.Write("a,");
  file.Write("b\n");
  EXPECT_FALSE(std::filesystem::exists(file.Path()));
  file.Commit();
  EXPECT_EQ(ReadTextFile(file.Path()), "a,b\n");
  EXPECT_EQ(FilesIn(folder), 1);
}

TEST(OutputFile, AnAbandonedFileLeavesTheOldOneAndNothingElse) {
  const ScratchFolder folder;
  const auto path = folder.Write("out.csv", "old");
  OutputFile(path).Write(std::string(1 << 20, 'x'));
  EXPECT_EQ(ReadTextFile(path), "old");
  EXPECT_EQ(FilesIn(folder), 1);
}

TEST(OutputFile, ReplacesALongerFile) {
  const ScratchFolder folder;
  const auto path = folder.Write("out.csv", "old and long");
  WriteFile(path, "new");
  EXPECT_EQ(ReadTextFile(path), "new");
}

TEST(OutputFile, WritesThroughALink) {
  const ScratchFolder folder;
  const auto target = folder.Write("target", "old");
  std::filesystem::create_symlink(target, folder.Path() / "link");
  OutputFile(folder.Path() / "link").Write("abandoned");
  EXPECT_EQ(ReadTextFile(target), "old");
  WriteFile(folder.Path() / "link", "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder.Path() / "link"));
  EXPECT_EQ(ReadTextFile(target), "new");
}

TEST(OutputFile, ASecondWriterKnowsOfTheFirstAndNeitherIsGarbled) {
  const ScratchFolder folder;
  OutputFile first(folder.Path() / "out.csv");
  OutputFile second(first.Path());
  EXPECT_FALSE(first.HasRival());
  EXPECT_TRUE(second.HasRival());
  first.Write("the first");
  second.Write("2nd");
  first.Commit();
  EXPECT_EQ(ReadTextFile(first.Path()), "the first");
  second.Commit();
  EXPECT_EQ(ReadTextFile(first.Path()), "2nd");
}

TEST(OutputFile, TakesOverTheDraftOfAKilledRun) {
  const ScratchFolder folder;
  folder.Write("out.csv.partial", "left behind");
  OutputFile file(folder.Path() / "out.csv");
  EXPECT_FALSE(file.HasRival());
  file.Write("new");
  file.Commit();
  EXPECT_EQ(ReadTextFile(file.Path()), "new");
  EXPECT_EQ(FilesIn(folder), 1);
}

TEST(OutputFile, LeavesADeviceInPlace) {
  WriteFile("/dev/null", "gone");
  EXPECT_TRUE(std::filesystem::is_character_file("/dev/null"));
}

TEST(OutputFile, ABadPathIsRefusedBeforeAnyWriting) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { OutputFile file(folder.Path() / "absent/out.csv"); },
              Rejects("absent/out.csv: cannot write the file: No such file"));
  EXPECT_THAT([&] { OutputFile file(folder.Path()); }, Rejects("Is a directory"));
  EXPECT_THAT([] { OutputFile file(""); }, Rejects("cannot write the file"));
}

TEST(OutputFile, AFullDiskIsReported) {
  EXPECT_THAT([] { WriteFile("/dev/full", "a few bytes"); }, ReportsAFullDisk());
}

TEST(OutputFile, TheCauseOfAFailedWriteSurvivesUntilCommit) {
  OutputFile file("/dev/full");
  file.Write(std::string(1 << 20, 'x'));
  errno = ENOENT;
  file.Write("more");
  EXPECT_THAT([&] { file.Commit(); }, ReportsAFullDisk());
}

}  // namespace
}  // namespace railyard::testing
