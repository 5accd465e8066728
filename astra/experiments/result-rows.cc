#include "astra/experiments/result-rows.h"

#include <algorithm>

#include <boost/tokenizer.hpp>
#include <nlohmann/json.hpp>

#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

void AddJsonNumbers(const std::filesystem::path& path, NamedTexts& row) {
  const auto json = nlohmann::json::parse(ReadTextFile(path)).flatten();
  for (const auto& member : json.items()) {
    if (!member.value().is_number()) continue;
    std::string column = member.key().substr(1);
    std::replace(column.begin(), column.end(), '/', '.');
    row[column] = member.value().dump();
  }
}

/// Leaves the table of layers, between two lines of totals and two of sums, and names its
/// bandwidth columns after their phases.
void KeepLayerTable(std::vector<std::string>& lines) {
  std::erase(lines, "");
  if (lines.size() < 5) return;
  lines = {lines.begin() + 2, lines.end() - 2};
  std::string header;
  std::string phase;
  for (const std::string& column : Split(lines[0], ',')) {
    const bool isBandwidth = column == "algbw" || column == "busbw";
    if (!isBandwidth) phase = column.substr(0, column.find(' ') + 1);
    header += (header.empty() ? "" : ",") + (isBandwidth ? phase + column : column);
  }
  lines[0] = header;
}

}  // namespace

std::vector<std::string> CsvCells(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator> cells(line, Separator("", ",", "\""));
  return {cells.begin(), cells.end()};
}

void VisitResultRows(const std::filesystem::path& path,
                     const std::function<void(const NamedTexts&)>& visit, NamedTexts otherCells) {
  NamedTexts& row = otherCells;
  if (path.extension() == ".json") {
    AddJsonNumbers(path, row);
    visit(row);
    return;
  }
  std::vector<std::string> lines = Split(ReadTextFile(path), '\n');
  if (path.filename() == "EndToEnd.csv") KeepLayerTable(lines);
  const std::vector<std::string> columns = CsvCells(lines.at(0));
  for (std::size_t line = 1; line < lines.size(); ++line) {
    if (lines[line].empty()) continue;
    std::vector<std::string> cells = CsvCells(lines[line]);
    cells.resize(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) row[columns[i]] = cells[i];
    visit(row);
  }
}

}  // namespace railyard
