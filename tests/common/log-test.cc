#include <gmock/gmock.h>

#include "common/log.h"

namespace railyard {
namespace {

std::vector<std::string> LinesShownAt(LogLevel level) {
  std::vector<std::string> lines;
  Log log([&](std::string_view line) { lines.emplace_back(line); });
  log.SetLevel(level);
  log.Info("i");
  log.Warn("w");
  log.Warn("w");
  EXPECT_THAT(log.Warnings(), ::testing::ElementsAre("w"));
  return lines;
}

TEST(Log, ShowsMessagesFromItsLevelUpAndEachWarningOnce) {
  using ::testing::ElementsAre;
  EXPECT_THAT(LinesShownAt(LogLevel::Debug), ElementsAre("info: i", "warning: w"));
  EXPECT_THAT(LinesShownAt(LogLevel::Info), ElementsAre("info: i", "warning: w"));
  EXPECT_THAT(LinesShownAt(LogLevel::Warning), ElementsAre("warning: w"));
  EXPECT_THAT(LinesShownAt(LogLevel::Error), ElementsAre());
}

TEST(Log, ShowsOnlyWarningsByDefault) {
  const Log log([](std::string_view) {});
  EXPECT_TRUE(log.Shows(LogLevel::Warning));
  EXPECT_FALSE(log.Shows(LogLevel::Info));
}

TEST(Log, WithoutASinkKeepsWarningsInOrder) {
  Log log;
  log.Warn("second thoughts");
  log.Warn("a third");
  EXPECT_FALSE(log.Shows(LogLevel::Error));
  EXPECT_THAT(log.Warnings(), ::testing::ElementsAre("second thoughts", "a third"));
}

}  // namespace
}  // namespace railyard
