#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/study/experiment.h"

namespace railyard {

struct MeasuredValue {
  /// One for each of the measure's `by`.
  std::vector<std::string> labels;
  double value = 0;
  std::optional<PublishedNumber> published;

  /// The labels, joined with "/".
  std::string Path() const;
};

/// The values of all of an experiment's measures.
class Measurements {
 public:
  /// Reads the results of the cases, whose folders are in `casesFolder`. Throws InputError for a
  /// file, column or label that they lack.
  Measurements(const Experiment& experiment, const std::filesystem::path& casesFolder);

  /// In the order in which their first rows came.
  const std::vector<MeasuredValue>& Of(const Measure& measure) const {
    return m_tables.at(measure.name).values;
  }
  /// Throws InputError if there is none.
  std::vector<MeasuredValue> Select(const ValueSelection& selection) const;
  /// For each value of `selection`, that of `other`: its only one, or the one whose labels at the
  /// *s are the same.
  std::vector<double> Counterparts(const ValueSelection& selection,
                                   const ValueSelection& other) const;

 private:
  struct Table {
    std::vector<std::string> columns;
    std::vector<MeasuredValue> values;
  };

  std::vector<NamedTexts> RowsOfEarlier(const ValueSelection& from,
                                        const std::optional<ValueSelection>& against) const;

  std::map<std::string, Table> m_tables;
};

/// Those of a value's labels at which the selection has a *.
std::vector<std::string> FreeLabels(const ValueSelection& selection, const MeasuredValue& value);

}  // namespace railyard
