#include "common/log.h"

#include <algorithm>
#include <utility>

namespace railyard {

Log::Log(Sink sink, LogLevel level) : m_sink(std::move(sink)), m_level(level) {}

void Log::Info(std::string_view message) const {
  Write(LogLevel::Info, "info: ", message);
}

void Log::Note(std::string_view message) const {
  if (!m_isQuiet) NoteOfFile(message);
}

void Log::NoteOfFile(std::string_view message) const {
  if (m_sink) m_sink(std::string("note: ").append(message));
}

void Log::Estimate(std::chrono::duration<double> time,
                   const std::function<std::string()>& advice) const {
  if (m_estimateSink && !m_isQuiet) m_estimateSink(time, advice);
}

void Log::Warn(std::string message) {
  // A file that is wrong on every line would otherwise take quadratic time.
  constexpr std::size_t kMostWarnings = 1'000;
  if (m_warnings.size() > kMostWarnings) return;
  if (std::find(m_warnings.begin(), m_warnings.end(), message) != m_warnings.end()) return;
  if (m_warnings.size() == kMostWarnings) message = "further warnings are left out";
  Write(LogLevel::Warning, "warning: ", message);
  m_warnings.push_back(std::move(message));
}

void Log::Write(LogLevel level, std::string_view label, std::string_view message) const {
  if (Shows(level)) m_sink(std::string(label).append(message));
}

}  // namespace railyard
