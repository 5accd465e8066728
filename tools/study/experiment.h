#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/yaml/yaml-value.h"
#include "tools/chart/svg-chart.h"
#include "tools/study/case.h"

namespace railyard {

/// Some values of a measure, written "measure/label/label", where the label * stands for any.
struct ValueSelection {
  std::string measure;
  std::vector<std::string> labels;
  Location where;
};

inline constexpr std::string_view kAnyLabel = "*";

struct PublishedNumber {
  double value = 0;
  std::string source;
  /// primary: read in the source. secondary: read in another's account. unverified: neither.
  std::string standing;
  Location where;
};

/// Keeps the rows whose cell is a number in a range.
struct RowFilter {
  std::string column;
  double least = 0;
  double most = 0;
};

struct Reduction {
  enum class Kind : std::uint8_t { Mean, Sum, Jain, Percentile };

  Kind kind = Kind::Mean;
  double percent = 0;
};

/// A recipe for numbers: take a column of some rows, group them, and reduce each group.
struct Measure {
  std::string name;
  Location where;
  /// Only a measure with a title is reported.
  std::string title;
  std::string unit;

  /// The rows are those of this file in every case, or else the values of an earlier measure.
  std::string file;
  std::string column;
  std::optional<ValueSelection> from;
  /// Turns each value of `from` into the percentage by which it exceeds its counterpart here.
  std::optional<ValueSelection> against;

  std::vector<RowFilter> filters;
  /// The variants and columns whose labels tell the groups apart.
  std::vector<std::string> by;
  /// Labels in place of cells, by column.
  std::map<std::string, NamedTexts> names;
  /// A group is filled up with zeros to this size, since monitors leave out idle ports.
  std::uint64_t samples = 0;
  Reduction reduction;
  double scale = 1;
  /// By labels, joined with "/".
  std::map<std::string, PublishedNumber> published;
};

/// A claim, as a comparison that every selected value must pass.
struct Finding {
  enum class Relation : std::uint8_t { Below, Above, Near };

  std::string claim;
  ValueSelection value;
  Relation relation = Relation::Below;
  /// The other side is `number`, or `other`, or with neither each value's published number.
  std::optional<double> number;
  std::optional<ValueSelection> other;
  double factor = 1;
  /// For Near, as a share of the other side.
  double tolerance = 0;
};

/// The last * of the selection runs along the x axis, and the others tell the series apart.
struct Panel {
  ValueSelection values;
  Chart blank;
};

/// The full or the short form of an experiment.
struct Experiment {
  std::string title;
  std::string paper;
  /// What is simulated, and how that differs from the paper.
  std::string setUp;
  bool isShort = false;
  std::vector<Case> cases;
  std::vector<Measure> measures;
  std::vector<Finding> findings;
  std::vector<Panel> panels;
};

}  // namespace railyard
