#include "formats/simai/ratio-table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "common/columns.h"
#include "common/csv-records.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

std::size_t ColumnOf(std::uint32_t servers) {
  if (servers == RatioTable::kOneRankAServer) return 8;
  const bool isListed = std::has_single_bit(servers) && servers <= 128;
  return static_cast<std::size_t>(std::countr_zero(isListed ? servers : 16));
}

/// A row in one cell has its columns between spaces.
std::vector<std::string> CellsOf(const CsvText& file, const CsvRecord& record) {
  if (record.cells.size() == 1) {
    return WithUnitsJoined(Fields::Of(record.cells[0], record.where)).Words();
  }
  std::vector<std::string> cells;
  for (const std::string& cell : record.cells) {
    cells.push_back(file.WithPlainNumber(cell, record.where));
    std::erase(cells.back(), ' ');
  }
  return cells;
}

}  // namespace

RatioTable::RatioTable(const std::filesystem::path& path) {
  const std::string text = ReadTextFile(path);
  const CsvText file(text, path.string());
  std::optional<CsvRecord> note;
  file.Visit([&](const CsvRecord& record) {
    const std::string& first = record.cells[0];
    if (!StartsAsNumber(first)) {
      const bool isComment = first.starts_with('#') || first.starts_with("//");
      if (!m_rows.empty() && !note && !isComment) note = record;
      return;
    }
    if (note) {
      throw InputError(note->where, fmt::format("found {}, expected a size and its efficiencies; a "
                                                "note here needs a # before it",
                                                Quoted(note->cells[0])));
    }
    std::vector<std::string> words = CellsOf(file, record);
    std::replace(words.begin() + 1, words.end(), std::string(), std::string("1"));
    Fields cells(std::move(words), record.where);
    Row row{.bytes = static_cast<double>(cells.Bytes("the size"))};
    if (!m_rows.empty() && row.bytes <= m_rows.back().bytes) {
      cells.Fail("the size is not above the one before, expected ascending sizes");
    }
    for (double& efficiency : row.efficiencies) {
      efficiency = cells.Number("an efficiency", 1e-6, 1000);
    }
    m_rows.push_back(row);
  });
  if (m_rows.empty()) {
    throw InputError({path.string(), 1}, "the table has no rows, expected one for each size");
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
