#include "formats/results/output-format.h"

namespace railyard {

std::string CsvHeader(const std::vector<OutputField>& columns) {
  std::string line;
  for (const OutputField& column : columns) {
    line.append(line.empty() ? "" : ",").append(column.name);
  }
  return line + '\n';
}

}  // namespace railyard
