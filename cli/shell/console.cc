#include "cli/shell/console.h"

#include <iostream>
#include <string>

namespace railyard {

Console::Console(bool quiet) : m_quiet(quiet), m_log(Print) {}

void Console::Note(std::string_view message) const {
  if (!m_quiet) Print("note: " + std::string(message));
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
