#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/yaml/yaml-value.h"

namespace railyard {

/// A combination of the axes' values, which is run once with each seed.
struct StudyPoint {
  /// Made of its labels, so that its cases keep their names when the study grows.
  std::string name;
  /// By axis.
  std::vector<std::string> labels;
  /// A map of the keys topology, workload, conf, set and flags, with the axes' changes made.
  YamlValue inputs;
};

struct Study {
  std::string name;
  /// The absolute folder from which its paths start.
  std::filesystem::path folder;
  /// The subcommand that runs each case.
  std::string command;
  std::vector<std::string> axes;
  std::vector<StudyPoint> points;
  std::vector<std::uint64_t> seeds;
  /// The metrics to chart; the first is also printed.
  std::vector<std::string> metrics;

  // Its cases go by point, and then by seed.
  std::size_t Cases() const { return points.size() * seeds.size(); }
  std::size_t PointOfCase(std::size_t index) const { return index / seeds.size(); }
  std::uint64_t SeedOfCase(std::size_t index) const { return seeds[index % seeds.size()]; }
};

}  // namespace railyard
