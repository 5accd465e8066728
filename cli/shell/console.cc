#include "cli/shell/console.h"

#include <iostream>
#include <string>

#include "cli/shell/progress-reporter.h"

namespace railyard {

Console::Console(bool quiet) : m_log(Print) {
  m_log.SetQuiet(quiet);
  m_log.SetEstimateSink([](Activity::Seconds time, const std::function<std::string()>& advice) {
    ProgressReporter::Expect(time, advice());
  });
}

void Console::Print(std::string_view line) {
  std::cerr << std::string(line) + '\n';
}

void Console::BeginProgress(std::uint64_t cases) {
  m_cases = cases;
  m_activity.emplace("running the cases");
}

void Console::ShowProgress(std::uint64_t casesDone) {
  if (m_activity) m_activity->SetDone(casesDone, m_cases);
}

}  // namespace railyard
