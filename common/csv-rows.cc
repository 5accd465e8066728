#include "common/csv-rows.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

std::string KeyOfColumn(std::string_view name) {
  std::string key = WithoutSeparators(name);
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '\n'; });
  return key;
}

/// Nothing for a row above the header.
std::optional<CsvRow::Header> HeaderIn(const CsvRecord& record,
                                       const std::vector<std::string>& required) {
  CsvRow::Header header{record};
  for (std::size_t i = 0; i < record.cells.size(); ++i) {
    header.placesOfKey.emplace(KeyOfColumn(record.cells[i]), i);
  }
  const auto isNamed = [&](const std::string& column) { return header.Find(column).has_value(); };
  if (!required.empty() && std::none_of(required.begin(), required.end(), isNamed)) {
    return std::nullopt;
  }
  for (const std::string& column : required) header.PlaceOf(column);
  return header;
}

}  // namespace

std::optional<std::size_t> CsvRow::Header::Find(const std::string& column) const {
  const auto [first, end] = placesOfKey.equal_range(KeyOfColumn(column));
  if (first == end) return std::nullopt;
  if (std::next(first) == end) return first->second;
  throw InputError(names.where, fmt::format("two columns are named {}, expected one", column));
}

std::size_t CsvRow::Header::PlaceOf(const std::string& column) const {
  if (const std::optional<std::size_t> place = Find(column)) return *place;
  throw InputError(names.where, fmt::format("expected a column named {}, found {}", column,
                                            Quoted(JoinAsList(names.cells, "and"))));
}

std::map<std::string, std::string> CsvRow::Cells() const {
  std::map<std::string, std::string> cells;
  for (std::size_t i = 0; i < m_record.cells.size(); ++i) {
    cells[m_header.names.cells[i]] = m_record.cells[i];
  }
  return cells;
}

std::string CsvRow::Text(const std::string& column) const {
  const std::optional<std::size_t> place = m_header.Find(column);
  return place ? m_record.cells[*place] : "";
}

Fields CsvRow::operator[](const std::string& column) const {
  const std::string& cell = m_record.cells[m_header.PlaceOf(column)];
  return Fields::Of(m_file.WithPlainNumber(cell, Where()), Where());
}

void VisitCsvRows(const std::string& text, const std::string& source,
                  const std::function<void(const CsvRow&)>& visit,
                  const std::vector<std::string>& required) {
  const CsvText file(text, source);
  std::optional<CsvRow::Header> header;
  std::optional<CsvRecord> first;
  file.Visit([&](CsvRecord& record) {
    if (!header) {
      if (!first) first = record;
      header = HeaderIn(record, required);
      return;
    }
    // Files that were joined repeat their header.
    if (record.cells == header->names.cells) return;
    const std::size_t columns = header->names.cells.size();
    while (record.cells.back().empty()) record.cells.pop_back();
    if (record.cells.size() > columns) {
      throw InputError(record.where,
                       fmt::format("the row has {} cells, expected the header's {}; a cell that "
                                   "holds the separator needs quotes",
                                   record.cells.size(), columns));
    }
    record.cells.resize(columns);
    visit({file, *header, record});
  });
  if (header || required.empty()) return;
  CsvRow::Header{first.value_or(CsvRecord{{""}, {source, 1}})}.PlaceOf(required.front());
}

}  // namespace railyard
