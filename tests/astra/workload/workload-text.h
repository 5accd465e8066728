#pragma once

#include <string>
#include <vector>

#include "astra/workload/training/simai-workload.h"

namespace railyard::testing {

inline SimaiWorkload ParseWorkload(const std::string& text, Log& log) {
  TextReader reader("w.txt", text);
  return ReadSimaiWorkload(reader, log);
}

/// A workload whose rows, named r0, r1, …, are given from column 3 on.
inline SimaiWorkload MakeWorkload(const std::string& header, const std::vector<std::string>& rows,
                                  Log& log) {
  std::string text = header + "\n" + std::to_string(rows.size()) + "\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    text += "r" + std::to_string(i) + " -1 " + rows[i] + "\n";
  }
  return ParseWorkload(text, log);
}

}  // namespace railyard::testing
