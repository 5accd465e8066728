#include "common/csv-records.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::string_view kCsvSeparators = ",;\t|";
/// Excel reads a first line such as "sep=;" as the name of the separator.
constexpr std::string_view kSeparatorLine = "sep=";

/// Apostrophes are looked past, so that adding one and taking it off gives any text back.
bool StartsLikeFormula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r", first) == first;
}

class CsvScanner {
 public:
  CsvScanner(std::string_view text, char separator) : m_rest(text), m_separator(separator) {}

  bool AtEnd() const { return m_rest.empty(); }
  std::size_t Line() const { return m_line; }
  bool HasOpenQuote() const { return m_hasOpenQuote; }

  void ReadRow(std::vector<std::string>& cells) {
    cells.clear();
    do {
      cells.push_back(ReadCell());
    } while (Take(m_separator));
    Take('\n');
    ++m_line;
  }

 private:
  bool Take(char letter) {
    if (!m_rest.starts_with(letter)) return false;
    m_rest.remove_prefix(1);
    return true;
  }

  std::string ReadCell() {
    while (Take(' ')) {
    }
    std::string cell = Take('"') ? ReadQuoted() : "";
    const char* end = std::find_if(m_rest.begin(), m_rest.end(), [&](char letter) {
      return letter == m_separator || letter == '\n';
    });
    const std::string_view bare(m_rest.begin(), end);
    m_rest.remove_prefix(bare.size());
    cell += bare.substr(0, bare.find_last_not_of(" \t") + 1);
    if (cell.starts_with('\'') && StartsLikeFormula(cell)) cell.erase(0, 1);
    return cell;
  }

  std::string ReadQuoted() {
    std::string cell;
    while (true) {
      const std::size_t quote = m_rest.find('"');
      m_hasOpenQuote = quote == std::string_view::npos;
      cell += m_rest.substr(0, quote);
      m_rest.remove_prefix(m_hasOpenQuote ? m_rest.size() : quote + 1);
      if (!Take('"')) break;
      cell += '"';
    }
    m_line += static_cast<std::size_t>(std::count(cell.begin(), cell.end(), '\n'));
    return cell;
  }

  std::string_view m_rest;
  char m_separator;
  std::size_t m_line = 1;
  bool m_hasOpenQuote = false;
};

/// How many of the first rows hold `separator` outside quotes, and how often in all.
std::pair<std::size_t, std::size_t> CountSeparators(std::string_view text, char separator) {
  constexpr std::size_t kTellingRows = 50;
  std::array<std::size_t, kTellingRows> ofRow{};
  bool isQuoted = false;
  for (std::size_t at = 0, row = 0; at < text.size() && row < kTellingRows; ++at) {
    if (text[at] == '"') isQuoted = !isQuoted;
    if (!isQuoted && text[at] == separator) ++ofRow.at(row);
    if (!isQuoted && text[at] == '\n') ++row;
  }
  const auto undivided = static_cast<std::size_t>(std::count(ofRow.begin(), ofRow.end(), 0U));
  return {kTellingRows - undivided, std::reduce(ofRow.begin(), ofRow.end())};
}

char SeparatorOf(std::string_view text) {
  if (text.starts_with(kSeparatorLine) && text.find('\n') == kSeparatorLine.size() + 1) {
    return text[kSeparatorLine.size()];
  }
  return *std::max_element(kCsvSeparators.begin(), kCsvSeparators.end(), [&](char a, char b) {
    return CountSeparators(text, a) < CountSeparators(text, b);
  });
}

bool IsDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Whether `cell` is a number if `mark` is the decimal mark and anything else groups thousands.
bool IsNumberWith(char mark, std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  if (const std::size_t exponent = cell.find_first_of("eE"); exponent != std::string_view::npos) {
    if (cell.find_first_not_of("+-0123456789", exponent + 1) != std::string_view::npos) {
      return false;
    }
    cell = cell.substr(0, exponent);
  }
  if (const std::size_t point = cell.find(mark); point != std::string_view::npos) {
    if (!IsDigits(cell.substr(point + 1))) return false;
    cell = cell.substr(0, point);
  }
  if (IsDigits(cell)) return true;
  const std::size_t first = cell.find_first_of(".,' ");
  if (first > 3 || !IsDigits(cell.substr(0, first)) || cell[0] == '0') return false;
  const std::vector<std::string> groups = Split(cell.substr(first + 1), cell[first]);
  return std::all_of(groups.begin(), groups.end(),
                     [](const std::string& group) { return group.size() == 3 && IsDigits(group); });
}

}  // namespace

CsvText::CsvText(std::string_view text, std::string source)
    : m_text(text), m_source(std::move(source)), m_separator(SeparatorOf(text)) {
  // Between commas, only a cell in quotes can hold a decimal comma.
  if (m_separator == ',' && text.find('"') == std::string_view::npos) return;
  Visit([&](const CsvRecord& record) {
    for (const std::string& cell : record.cells) {
      if (IsNumberWith(',', cell)) ++m_commaLead;
      if (IsNumberWith('.', cell)) --m_commaLead;
    }
  });
}

void CsvText::Visit(const std::function<void(CsvRecord&)>& visit) const {
  CsvRecord record{.where = {m_source}};
  for (CsvScanner rows(m_text, m_separator); !rows.AtEnd();) {
    record.where.line = rows.Line();
    rows.ReadRow(record.cells);
    if (rows.HasOpenQuote()) {
      throw InputError(record.where, "a quote is never closed, expected one at the cell's end");
    }
    if (record.where.line == 1 && record.cells[0] == kSeparatorLine) continue;
    const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
    if (std::any_of(record.cells.begin(), record.cells.end(), isFilled)) visit(record);
  }
}

std::string CsvText::WithPlainNumber(const std::string& cell, const Location& where) const {
  if (m_commaLead <= 0 && cell.find_first_of(",' ") == std::string::npos) return cell;
  const bool withComma = IsNumberWith(',', cell);
  const bool withPoint = IsNumberWith('.', cell);
  if (!withComma && !withPoint) return cell;
  if (withComma && withPoint && m_commaLead == 0 && cell.find(',') != std::string::npos) {
    throw InputError(where, fmt::format("the comma in {} may mark decimals or thousands, expected "
                                        "a decimal point and no marks between thousands",
                                        Quoted(cell)));
  }
  const char mark = withComma && (!withPoint || m_commaLead > 0) ? ',' : '.';
  std::string plain = cell;
  std::erase_if(plain, [&](char letter) {
    return letter != mark && std::string_view(".,' ").find(letter) != std::string_view::npos;
  });
  std::replace(plain.begin(), plain.end(), mark, '.');
  return plain;
}

std::string CsvField(std::string_view text) {
  std::string cell = StartsLikeFormula(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Where spreadsheets split at semicolons or tabs, what follows one would start a cell.
  const bool needsQuotes = text.find_first_of(",;\t\"\r\n") != std::string_view::npos ||
                           text.starts_with(' ') || text.ends_with(' ');
  return needsQuotes ? '"' + cell + '"' : cell;
}

}  // namespace railyard
