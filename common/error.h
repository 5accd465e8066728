#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace railyard {

/// Where a piece of input came from: a file and line, or a flag or variable with line 0.
struct Location {
  std::string source;
  std::size_t line = 0;

  /// "file:line: message", the form of every error and warning about input.
  std::string Say(std::string_view message) const {
    std::string text = source;
    if (line != 0) text += ":" + std::to_string(line);
    if (!text.empty()) text += ": ";
    return text.append(message);
  }
};

/// Bad usage or input. The programs exit with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const Location& where, std::string_view cause)
      : std::runtime_error(where.Say(cause)),
        m_sourceLength(where.source.size()),
        m_line(where.line),
        m_causeOffset(where.Say("").size()) {}

  /// Empty if the fault is of no one place.
  Location Where() const { return {std::string(what(), m_sourceLength), m_line}; }
  /// The message without the place.
  std::string_view Cause() const { return std::string_view(what()).substr(m_causeOffset); }

 private:
  // Places in the message, so that copying the exception cannot throw.
  std::size_t m_sourceLength = 0;
  std::size_t m_line = 0;
  std::size_t m_causeOffset = 0;
};

/// The user asked to stop before there was any result. The programs exit with status 130.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted before there was any result") {}
};

}  // namespace railyard
