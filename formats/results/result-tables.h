#pragma once

#include <functional>
#include <string>
#include <vector>

#include "astra/simulation/result.h"

namespace railyard {

/// A file of a result folder that is written once the run is over.
struct ResultTable {
  std::string name;
  std::function<std::string(const Result& result)> format;
};

/// The tables that such a run has.
std::vector<ResultTable> ResultTablesOf(const Outline& outline);

/// What a benchmark, a replay or plain flows show a person before the closing summary.
std::string FormatTerminalTables(const Scenario& scenario, const Result& result);

}  // namespace railyard
