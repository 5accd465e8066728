#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

// The syntax of CSV files, in both directions.

namespace railyard {

/// The cells of one row, without their quotes and the spaces around them.
struct CsvRecord {
  std::vector<std::string> cells;
  Location where;
};

/// Reads CSV text as spreadsheets save it: RFC 4180, with commas, semicolons, tabs or bars between
/// cells, and numbers with either decimal mark and with their digits grouped.
class CsvText {
 public:
  /// `text` must outlive this.
  CsvText(std::string_view text, std::string source);

  /// Passes over empty rows. Throws InputError for a quote that is never closed.
  void Visit(const std::function<void(CsvRecord&)>& visit) const;
  /// "1.040,5" or "1,040.5" as "1040.5", and any other text as it is. Throws InputError for a
  /// number such as "1,040" if the file does not show which mark is the decimal one.
  std::string WithPlainNumber(const std::string& cell, const Location& where) const;

 private:
  std::string_view m_text;
  std::string m_source;
  char m_separator = ',';
  /// How many more cells are numbers with a decimal comma than with a decimal point.
  std::int64_t m_commaLead = 0;
};

/// `text` as one cell, in quotes where it holds a separator. Text that a spreadsheet would take for
/// a formula or a signed number gets an apostrophe in front, which CsvText takes off again.
std::string CsvField(std::string_view text);

}  // namespace railyard
