#include "tests/reference/cases/simai-case.h"

#include <algorithm>

#include "common/text-reader.h"
#include "common/words.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

using Cells = std::vector<std::string>;

/// The lines of a CSV file that has no quoting.
std::vector<Cells> ReadCells(const std::filesystem::path& path) {
  std::vector<Cells> lines;
  for (const std::string& line : Split(ReadTextFile(path), '\n')) {
    if (!line.empty()) lines.push_back(Split(line, ','));
  }
  return lines;
}

const std::string& CellUnder(const Cells& header, const Cells& line, const std::string& column) {
  const auto found = std::find(header.begin(), header.end(), column);
  if (found == header.end()) throw InputError("there is no column " + Quoted(column));
  return line.at(static_cast<std::size_t>(found - header.begin()));
}

SimAiCase CaseFrom(const Cells& header, const Cells& line) {
  const auto cell = [&](const std::string& column) { return CellUnder(header, line, column); };
  SimAiCase simAiCase{.name = cell("case"),
                      .workload = ReferencePath("simai/workloads/" + cell("workload")),
                      .topology = ReferencePath("simai/topologies/" + cell("topology")),
                      .conf = ReferencePath("simai/configs/SimAI.conf"),
                      .report = ReferencePath("simai/reference/" + cell("case") + ".EndToEnd.csv"),
                      .timeUs = std::stod(cell("time_us")),
                      .bytes = std::stoull(cell("bytes")),
                      .tolerance = std::stod(cell("tolerance")),
                      .seeds = static_cast<std::uint32_t>(std::stoul(cell("seeds"))),
                      .peakRssBytes = std::stoull(cell("simai_rss_mb")) << 20};
  for (const std::string& assignment : Split(cell("settings"), ' ')) {
    const Cells sides = Split(assignment, '=');
    simAiCase.settings[sides.at(0)] = sides.at(1);
  }
  const std::string yardsticks = cell("simai_megayardsticks");
  if (!yardsticks.empty()) simAiCase.megaYardsticks = std::stod(yardsticks);
  return simAiCase;
}

}  // namespace

std::vector<SimAiCase> ReadSimAiCases() {
  if (!HasReferenceData()) return {};
  const std::vector<Cells> lines = ReadCells(ReferencePath("simai/reference/cases.csv"));
  std::vector<SimAiCase> cases;
  for (std::size_t i = 1; i < lines.size(); ++i) cases.push_back(CaseFrom(lines[0], lines[i]));
  return cases;
}

std::vector<std::string> ArgumentsOf(const SimAiCase& simAiCase) {
  std::vector<std::string> arguments{"run", "--model", "simai", "--set",
                                     "SERIALISATION_ROUNDING=ns"};
  arguments.insert(arguments.end(),
                   {"-w", simAiCase.workload, "-n", simAiCase.topology, "-c", simAiCase.conf});
  for (const auto& [key, value] : simAiCase.settings) {
    arguments.insert(arguments.end(), {"--set", (key + '=').append(value)});
  }
  return arguments;
}

std::vector<RowTimes> ReadRowTimes(const std::filesystem::path& endToEndCsv) {
  // Two lines of totals come before the rows' header, and two after the rows.
  const std::vector<Cells> lines = ReadCells(endToEndCsv);
  const Cells& header = lines.at(2);
  std::vector<RowTimes> rows;
  for (std::size_t i = 3; i + 2 < lines.size(); ++i) {
    const auto cell = [&](const std::string& name) { return CellUnder(header, lines[i], name); };
    rows.push_back({.name = cell("layer_name"),
                    .forwardUs = std::stod(cell("fwd total comm")),
                    .weightGradientUs = std::stod(cell("wg total comm")),
                    .inputGradientUs = std::stod(cell("ig total comm"))});
  }
  return rows;
}

}  // namespace railyard::testing
