#include "astra/analytical/ratio-table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "common/columns.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

std::size_t ColumnOf(std::uint32_t servers) {
  if (servers == RatioTable::kOneRankAServer) return 8;
  const bool isListed = std::has_single_bit(servers) && servers <= 128;
  return static_cast<std::size_t>(std::countr_zero(isListed ? servers : 16));
}

/// Spreadsheets also write semicolons or tabs between cells, and quotes around them.
std::vector<std::string> CellsOf(const Fields& line) {
  std::string text = fmt::format("{}", fmt::join(line.Words(), ""));
  std::erase(text, '"');
  for (const char separator : {';', ','}) {
    if (text.find(separator) != std::string::npos) return Split(text, separator);
  }
  return WithUnitsJoined(line).Words();
}

bool LooksLikeRatios(const Fields& line) {
  return LineStartsAsNumber(SplitAlsoAt(line, "\",;"));
}

}  // namespace

RatioTable::RatioTable(const std::filesystem::path& path) {
  TextReader reader(path);
  reader.RequireLine("the names of the columns");
  while (const std::optional<Fields> line =
             NextDataLine(reader, "a size and its efficiencies", LooksLikeRatios)) {
    std::vector<std::string> words = CellsOf(*line);
    std::replace(words.begin() + 1, words.end(), std::string(), std::string("1"));
    Fields cells(std::move(words), line->Where());
    Row row{.bytes = static_cast<double>(cells.Bytes("the size"))};
    if (!m_rows.empty() && row.bytes <= m_rows.back().bytes) {
      cells.Fail("the size is not above the one before, expected ascending sizes");
    }
    for (double& efficiency : row.efficiencies) {
      efficiency = cells.Number("an efficiency", 1e-6, 1000);
    }
    m_rows.push_back(row);
  }
  if (m_rows.empty()) {
    throw InputError(reader.Where(), "the table has no rows, expected one for each size");
  }
}

double RatioTable::Ratio(std::uint64_t bytes, std::uint32_t servers) const {
  const auto efficiency = [&](const Row& row) { return row.efficiencies.at(ColumnOf(servers)); };
  const auto size = static_cast<double>(bytes);
  const auto above =
      std::find_if(m_rows.begin(), m_rows.end(), [&](const Row& row) { return row.bytes >= size; });
  if (above == m_rows.end()) return 1;
  if (above == m_rows.begin()) return efficiency(*above) / efficiency(m_rows.back());
  const Row& below = *(above - 1);
  const double way = (size - below.bytes) / (above->bytes - below.bytes);
  return std::lerp(efficiency(below), efficiency(*above), way) / efficiency(m_rows.back());
}

RatioTables::RatioTables(const std::filesystem::path& folder)
    : nic(folder / "nic_ratio.csv"),
      nvlink(folder / "nvlink_ratio.csv"),
      allToAll(folder / "ata_ratio.csv") {}

}  // namespace railyard
