#include "tools/study/case-run.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "common/words.h"
#include "tools/study/case-messages.h"

namespace railyard {
namespace {

/// For a cell of a table.
std::string OnOneLine(const std::string& message) {
  std::string text;
  for (const std::string& line : Split(message, '\n')) {
    if (!text.empty()) text += text.ends_with(':') ? " " : "; ";
    text += line.substr(std::min(line.find_first_not_of(' '), line.size()));
  }
  return text;
}

}  // namespace

CaseRun::CaseRun(const Case& each, const std::filesystem::path& folder,
                 std::filesystem::path messages, const Log& log)
    : m_case(each),
      m_folder(folder, each, log),
      m_messages(std::move(messages)),
      m_outcome{.fingerprint = each.fingerprint, .error = each.error} {
  NamedTexts files = each.files;
  Log own;
  try {
    for (const auto& [name, generate] : each.generatedFiles) files[name] = generate(own);
  } catch (const InputError& error) {
    m_outcome.error = error.what();
  }
  m_outcome.warnings = own.Warnings();
  if (!m_outcome.error.empty()) {
    files[kSubcommandOutputName] = fmt::format("error: {}\n", m_outcome.error);
    m_outcome.status = ExitStatus::BadInput;
    m_outcome.error = OnOneLine(m_outcome.error);
    m_outcome.isFinal = true;
  }
  m_folder.Prepare(files);
}

bool CaseRun::Advance(bool interrupt) {
  if (m_process) {
    if (interrupt) m_process->Interrupt();
    const std::optional<ExitStatus> status = m_process->Status();
    if (!status) return true;
    EndCommand(*status);
  }
  if (m_outcome.IsDone() && m_commandsStarted < m_case.commands.size()) {
    if (!interrupt) {
      std::filesystem::remove(m_messages);
      m_process.emplace(m_case.commands[m_commandsStarted++], m_folder.Path(), m_messages);
      return true;
    }
    m_outcome.status = ExitStatus::Interrupted;
  }
  m_folder.Index();
  return false;
}

std::optional<Activity::Seconds> CaseRun::Estimate() const {
  return ReadCaseMessages(m_messages).estimate;
}

void CaseRun::EndCommand(ExitStatus status) {
  m_process.reset();
  const CaseMessages messages = ReadCaseMessages(m_messages);
  std::filesystem::remove(m_messages);
  m_outcome.warnings.insert(m_outcome.warnings.end(), messages.warnings.begin(),
                            messages.warnings.end());
  if (status == ExitStatus::Done || (m_case.stopsEarly && status == ExitStatus::Unfinished)) return;
  m_outcome.status = status;
  m_outcome.isFinal = messages.isFinal;
  const int number = static_cast<int>(status);
  if (number > kStatusOfSignals) {
    m_outcome.error = fmt::format("ended by signal {}", number - kStatusOfSignals);
  } else if (messages.error.empty()) {
    m_outcome.error = fmt::format("ended with status {}", number);
  } else {
    m_outcome.error = OnOneLine(messages.error);
  }
}

}  // namespace railyard
