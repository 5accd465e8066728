#include "cli/shell/console.h"

#include <iostream>
#include <string>

#include "cli/shell/progress-reporter.h"
#include "common/activity.h"
#include "tools/study/case-messages.h"

namespace railyard {

Console::Console(bool quiet) : m_log(Print) {
  m_log.SetQuiet(quiet);
  m_log.SetEstimateSink([](Activity::Seconds time, const std::function<std::string()>& advice) {
    ProgressReporter::Expect(time, advice());
  });
}

Console::~Console() {
  if (m_log.Shows(LogLevel::Warning)) TellRunnerOfWarnings(m_log.Warnings());
}

void Console::PrintError(std::string_view error, bool isFinal) {
  Print(std::string("error: ").append(error));
  TellRunnerOfError(error, isFinal);
}

void Console::Print(std::string_view line) {
  std::cerr << std::string(line) + '\n';
}

}  // namespace railyard
