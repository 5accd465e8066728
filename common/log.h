#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace railyard {

enum class LogLevel { Debug, Info, Warning, Error };

/// Messages for the user. Warnings are also kept, so that results can record them.
class Log {
 public:
  using Sink = std::function<void(std::string_view line)>;

  /// Without a sink, warnings are only kept.
  explicit Log(Sink sink = {}, LogLevel level = LogLevel::Warning);

  void SetLevel(LogLevel level) { m_level = level; }
  bool Shows(LogLevel level) const { return m_sink && level >= m_level; }

  void Info(std::string_view message) const;
  /// A repeated warning is given once.
  void Warn(std::string message);

  const std::vector<std::string>& Warnings() const { return m_warnings; }

 private:
  void Write(LogLevel level, std::string_view label, std::string_view message) const;

  Sink m_sink;
  LogLevel m_level;
  std::vector<std::string> m_warnings;
};

}  // namespace railyard
