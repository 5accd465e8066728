#pragma once

#include <cstdint>
#include <string_view>

#include "astra/simulation/scenario-settings.h"
#include "common/log.h"
#include "common/output-file.h"

namespace railyard {

/// A file that grows with the length of the run, and stops at a number of lines so that it can
/// neither fill the disk nor slow the run.
class CappedFile {
 public:
  CappedFile(OutputFile& file, std::uint64_t mostLines) : m_file(file), m_mostLines(mostLines) {}

  /// Counts one more line and gives the file to write it to, or null if it is over the limit.
  OutputFile* NextLine() { return ++m_lines <= m_mostLines ? &m_file : nullptr; }
  bool IsCut() const { return m_lines > m_mostLines; }
  void WarnIfCut(Log& log, std::string_view limitKey = kLineLimitKey) const;

 private:
  OutputFile& m_file;
  std::uint64_t m_mostLines;
  std::uint64_t m_lines = 0;
};

}  // namespace railyard
