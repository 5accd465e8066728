#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/csv-records.h"
#include "common/fields.h"

namespace railyard {

/// A row of a CSV file, whose cells fail with its line. In a column's name, letter case, spaces,
/// hyphens and underscores do not matter.
class CsvRow {
 public:
  struct Header {
    CsvRecord names;
    std::multimap<std::string, std::size_t> placesOfKey;

    /// Throws InputError if several columns have the name.
    std::optional<std::size_t> Find(const std::string& column) const;
    /// Also if none has.
    std::size_t PlaceOf(const std::string& column) const;
  };

  CsvRow(const CsvText& file, const Header& header, const CsvRecord& record)
      : m_file(file), m_header(header), m_record(record) {}

  /// By the names as the file has them.
  std::map<std::string, std::string> Cells() const;
  const Location& Where() const { return m_record.where; }
  /// Empty if the file has no such column.
  std::string Text(const std::string& column) const;
  /// Throws InputError if the file has no such column.
  Fields operator[](const std::string& column) const;
  std::uint64_t Count(const std::string& column) const { return (*this)[column].Count(column); }

 private:
  const CsvText& m_file;
  const Header& m_header;
  const CsvRecord& m_record;
};

/// The columns are named by the first row of `text`, or the first that has one of `required`, so a
/// title may come before it. Throws InputError unless it has each of those once.
void VisitCsvRows(const std::string& text, const std::string& source,
                  const std::function<void(const CsvRow&)>& visit,
                  const std::vector<std::string>& required = {});

}  // namespace railyard
