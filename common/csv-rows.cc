#include "common/csv-rows.h"

#include <algorithm>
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

[[noreturn]] void RefuseMissingColumn(const CsvRecord& names, const std::string& column) {
  throw InputError(names.where, fmt::format("expected a column named {}, found {}", column,
                                            Quoted(JoinAsList(names.cells, "and"))));
}

/// Nothing for a row above the header.
std::optional<CsvRow::Header> HeaderIn(const CsvRecord& record,
                                       const std::vector<std::string>& required) {
  CsvRow::Header header{record};
  std::vector<std::string> keys;
  for (const std::string& name : record.cells) {
    keys.push_back(KeyOfColumn(name));
    header.placeOfKey[keys.back()] = keys.size() - 1;
  }
  const auto timesNamed = [&](const std::string& column) {
    return std::count(keys.begin(), keys.end(), KeyOfColumn(column));
  };
  if (!required.empty() && std::none_of(required.begin(), required.end(), timesNamed)) {
    return std::nullopt;
  }
  for (const std::string& column : required) {
    if (timesNamed(column) == 0) RefuseMissingColumn(record, column);
    if (timesNamed(column) > 1) {
      throw InputError(record.where, fmt::format("two columns are named {}, expected one", column));
    }
  }
  return header;
}

}  // namespace

std::map<std::string, std::string> CsvRow::Cells() const {
  std::map<std::string, std::string> cells;
  for (std::size_t i = 0; i < m_record.cells.size(); ++i) {
    cells[m_header.names.cells[i]] = m_record.cells[i];
  }
  return cells;
}

std::string CsvRow::Text(const std::string& column) const {
  const auto place = m_header.placeOfKey.find(KeyOfColumn(column));
  return place == m_header.placeOfKey.end() ? "" : m_record.cells[place->second];
}

Fields CsvRow::operator[](const std::string& column) const {
  const auto place = m_header.placeOfKey.find(KeyOfColumn(column));
  if (place == m_header.placeOfKey.end()) RefuseMissingColumn(m_header.names, column);
  return Fields::Of(m_file.WithPlainNumber(m_record.cells[place->second], Where()), Where());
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
  RefuseMissingColumn(first.value_or(CsvRecord{{""}, {source, 1}}), required.front());
}

}  // namespace railyard
