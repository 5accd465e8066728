#include "astra/experiments/csv-rows.h"

#include <vector>

#include <boost/tokenizer.hpp>

#include "common/words.h"

namespace railyard {
namespace {

std::vector<std::string> CsvCells(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator> cells(line, Separator("", ",", "\""));
  return {cells.begin(), cells.end()};
}

}  // namespace

std::string CsvRow::Text(const std::string& column) const {
  const auto cell = m_cells.find(column);
  return cell == m_cells.end() ? "" : cell->second;
}

Fields CsvRow::operator[](const std::string& column) const {
  if (!m_cells.contains(column)) {
    throw InputError({m_where.source, 1}, "expected a column named " + column);
  }
  return Fields::Of(m_cells.at(column), m_where);
}

void VisitCsvRows(const std::string& text, const std::string& source,
                  const std::function<void(const CsvRow&)>& visit) {
  const std::vector<std::string> lines = Split(text, '\n');
  const std::vector<std::string> columns = CsvCells(lines.at(0));
  for (std::size_t line = 1; line < lines.size(); ++line) {
    if (lines[line].empty()) continue;
    std::vector<std::string> cells = CsvCells(lines[line]);
    cells.resize(columns.size());
    NamedTexts named;
    for (std::size_t i = 0; i < columns.size(); ++i) named[columns[i]] = std::move(cells[i]);
    visit({std::move(named), {source, line + 1}});
  }
}

}  // namespace railyard
