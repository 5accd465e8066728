#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/yaml/yaml-value.h"

namespace railyard {

/// A combination of the axes' values, which is run once with each seed.
struct StudyPoint {
  /// By axis.
  std::vector<std::string> labels;
  /// A map of the keys topology, workload, conf, set and flags, with the axes' changes made.
  YamlValue inputs;
};

struct StudyCase {
  /// Made of its labels and seed, so that it keeps its name when the study grows.
  std::string name;
  std::size_t point = 0;
  std::uint64_t seed = 0;
};

struct Study {
  std::string name;
  /// The absolute folder of its file, from which its paths start.
  std::filesystem::path folder;
  /// The subcommand that runs each case.
  std::string command;
  std::vector<std::string> axes;
  std::vector<StudyPoint> points;
  std::vector<StudyCase> cases;
  /// The metrics to chart; the first is also printed.
  std::vector<std::string> metrics;
};

inline constexpr const char* kStudyCasesFolder = "cases";
inline constexpr const char* kStudyStateFolder = "state";

}  // namespace railyard
