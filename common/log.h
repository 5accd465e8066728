#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace railyard {

enum class LogLevel { Debug, Info, Warning, Error };

/// Messages for the user. Warnings are also kept, so that results can record them.
class Log {
 public:
  using Sink = std::function<void(std::string_view line)>;

  /// `advice` gives the faster ways. It may take a while.
  using EstimateSink = std::function<void(std::chrono::duration<double> time,
                                          const std::function<std::string()>& advice)>;

  /// Without a sink, warnings are only kept.
  explicit Log(Sink sink = {}, LogLevel level = LogLevel::Warning);

  void SetLevel(LogLevel level) { m_level = level; }
  /// A quiet log has no notes or estimates.
  void SetQuiet(bool isQuiet) { m_isQuiet = isQuiet; }
  void SetEstimateSink(EstimateSink sink) { m_estimateSink = std::move(sink); }
  bool Shows(LogLevel level) const { return m_sink && level >= m_level; }

  void Info(std::string_view message) const;
  /// Something about this invocation that, unlike a warning, has no bearing on the results.
  void Note(std::string_view message) const;
  /// A note of what becomes of an earlier file, which even a quiet log shows.
  void NoteOfFile(std::string_view message) const;
  /// How long the work that is about to begin will take.
  void Estimate(std::chrono::duration<double> time,
                const std::function<std::string()>& advice) const;
  /// A repeated warning is given once.
  void Warn(std::string message);

  const std::vector<std::string>& Warnings() const { return m_warnings; }

 private:
  void Write(LogLevel level, std::string_view label, std::string_view message) const;

  Sink m_sink;
  EstimateSink m_estimateSink;
  LogLevel m_level;
  bool m_isQuiet = false;
  std::vector<std::string> m_warnings;
};

}  // namespace railyard
