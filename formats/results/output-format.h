#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace railyard {

/// A column of a table, or a member of a JSON file.
struct OutputField {
  std::string_view name;
  std::string_view meaning;
};

/// A file of a result folder. Its writer declares it, and docs/outputs.md is made from that.
struct OutputFormat {
  std::string_view name;
  /// What it holds, and when it is written.
  std::string_view description;
  std::vector<OutputField> fields{};
  /// What a reader must know beyond the fields.
  std::string_view note{};
};

/// The first line of a CSV file with these columns.
std::string CsvHeader(const std::vector<OutputField>& columns);

}  // namespace railyard
