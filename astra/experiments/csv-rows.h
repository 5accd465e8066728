#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "astra/yaml/yaml-value.h"
#include "common/fields.h"

namespace railyard {

/// A row of a CSV file, whose cells fail with its line.
class CsvRow {
 public:
  CsvRow(NamedTexts cells, Location where) : m_cells(std::move(cells)), m_where(std::move(where)) {}

  const NamedTexts& Cells() const { return m_cells; }
  const Location& Where() const { return m_where; }
  /// Empty if the file has no such column.
  std::string Text(const std::string& column) const;
  /// Throws InputError if the file has no such column.
  Fields operator[](const std::string& column) const;
  std::uint64_t Count(const std::string& column) const { return (*this)[column].Count(column); }

 private:
  NamedTexts m_cells;
  Location m_where;
};

/// The first line of `text` names the columns. A cell in double quotes may hold commas.
void VisitCsvRows(const std::string& text, const std::string& source,
                  const std::function<void(const CsvRow&)>& visit);

}  // namespace railyard
