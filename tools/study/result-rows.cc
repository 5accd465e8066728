#include "tools/study/result-rows.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/csv-rows.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

void AddJsonValues(const std::filesystem::path& path, NamedTexts& row) {
  const auto json = nlohmann::json::parse(ReadTextFile(path)).flatten();
  for (const auto& member : json.items()) {
    if (!member.value().is_number() && !member.value().is_boolean()) continue;
    std::string column = member.key().substr(1);
    std::replace(column.begin(), column.end(), '/', '.');
    row[column] = member.value().dump();
  }
}

/// The table of layers, between two lines of totals and two of sums, with its bandwidth columns
/// named after their phases.
std::string LayerTableOf(const std::string& endToEndCsv) {
  std::vector<std::string> lines = Split(endToEndCsv, '\n');
  std::erase(lines, "");
  if (lines.size() < 5) return endToEndCsv;
  lines = {lines.begin() + 2, lines.end() - 2};
  std::string header;
  std::string phase;
  for (const std::string& column : Split(lines[0], ',')) {
    const bool isBandwidth = column == "algbw" || column == "busbw";
    if (!isBandwidth) phase = column.substr(0, column.find(' ') + 1);
    header += (header.empty() ? "" : ",") + (isBandwidth ? phase + column : column);
  }
  lines[0] = header;
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace

void VisitResultRows(const std::filesystem::path& path,
                     const std::function<void(const NamedTexts&)>& visit, NamedTexts otherCells) {
  NamedTexts& row = otherCells;
  if (path.extension() == ".json") {
    AddJsonValues(path, row);
    visit(row);
    return;
  }
  std::string text = ReadTextFile(path);
  if (path.filename() == "EndToEnd.csv") text = LayerTableOf(text);
  VisitCsvRows(text, path.string(), [&](const CsvRow& own) {
    for (const auto& [column, cell] : own.Cells()) row[column] = cell;
    visit(row);
  });
}

}  // namespace railyard
