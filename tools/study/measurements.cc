#include "tools/study/measurements.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "common/percentile.h"
#include "common/units.h"
#include "common/words.h"
#include "tools/study/result-rows.h"

namespace railyard {
namespace {

/// Where the rows made of an earlier measure hold its values.
constexpr const char* kValueColumn = "value";

double Reduce(const Reduction& reduction, std::vector<double> values) {
  const auto count = static_cast<double>(values.size());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (reduction.kind == Reduction::Kind::Sum) return sum;
  if (reduction.kind == Reduction::Kind::Mean) return sum / count;
  if (reduction.kind == Reduction::Kind::Jain) {
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    return squares > 0 ? sum * sum / (count * squares) : 1;
  }
  return PercentileOfUnsorted(std::move(values), reduction.percent);
}

/// Sorts rows into a measure's groups.
class RowGroups {
 public:
  explicit RowGroups(const Measure& measure) : m_measure(measure) {}

  void Add(const NamedTexts& row) {
    for (const RowFilter& filter : m_measure.filters) {
      const double number = Number(row, filter.column);
      if (number < filter.least || number > filter.most) return;
    }
    std::vector<std::string> labels;
    for (const std::string& column : m_measure.by) labels.push_back(Label(row, column));
    const auto [group, isNew] = m_groups.try_emplace(labels);
    if (isNew) m_order.push_back(labels);
    group->second.push_back(Number(row, m_measure.from ? kValueColumn : m_measure.column));
  }

  std::vector<MeasuredValue> Values() const {
    if (m_order.empty()) Fail("finds no row, expected at least one that meets its 'where'");
    std::vector<MeasuredValue> values;
    for (const std::vector<std::string>& labels : m_order) {
      std::vector<double> samples = m_groups.at(labels);
      samples.resize(std::max<std::size_t>(samples.size(), m_measure.samples));
      MeasuredValue value{labels, m_measure.scale * Reduce(m_measure.reduction, samples)};
      if (!std::isfinite(value.value)) Fail("overflows, expected a smaller scale");
      const auto published = m_measure.published.find(value.Path());
      if (published != m_measure.published.end()) value.published = published->second;
      values.push_back(value);
    }
    return values;
  }

 private:
  const std::string& Cell(const NamedTexts& row, const std::string& column) const {
    if (const auto cell = row.find(column); cell != row.end()) return cell->second;
    std::vector<std::string> columns;
    for (const auto& cell : row) columns.push_back(cell.first);
    Fail(fmt::format("finds no column {}, expected {}", Quoted(column), JoinAsList(columns, "or")));
  }

  double Number(const NamedTexts& row, const std::string& column) const {
    const std::string& cell = Cell(row, column);
    const std::optional<long double> number = ParseNumber(cell);
    if (!number) Fail(fmt::format("finds {} in {}, expected a number", Quoted(cell), column));
    return static_cast<double>(*number);
  }

  std::string Label(const NamedTexts& row, const std::string& column) const {
    const std::string& cell = Cell(row, column);
    const auto names = m_measure.names.find(column);
    if (names == m_measure.names.end() || !names->second.contains(cell)) return cell;
    return names->second.at(cell);
  }

  [[noreturn]] void Fail(std::string_view message) const {
    throw InputError(m_measure.where,
                     fmt::format("the measure {} {}", Quoted(m_measure.name), message));
  }

  const Measure& m_measure;
  std::map<std::vector<std::string>, std::vector<double>> m_groups;
  std::vector<std::vector<std::string>> m_order;
};

void CheckPublishedLabels(const Measure& measure, const std::vector<MeasuredValue>& values) {
  for (const auto& entry : measure.published) {
    const auto hasPath = [&](const MeasuredValue& value) { return value.Path() == entry.first; };
    if (std::any_of(values.begin(), values.end(), hasPath)) continue;
    throw InputError(entry.second.where,
                     fmt::format("nothing measured is labelled {}, expected the likes of {}",
                                 Quoted(entry.first), Quoted(values.front().Path())));
  }
}

}  // namespace

std::string MeasuredValue::Path() const {
  return fmt::to_string(fmt::join(labels, "/"));
}

Measurements::Measurements(const Experiment& experiment, const std::filesystem::path& casesFolder) {
  for (const Measure& measure : experiment.measures) {
    RowGroups groups(measure);
    const auto add = [&](const NamedTexts& row) { groups.Add(row); };
    if (measure.from) {
      for (const NamedTexts& row : RowsOfEarlier(*measure.from, measure.against)) add(row);
    } else {
      for (const Case& each : experiment.cases) {
        VisitResultRows(casesFolder / each.name / measure.file, add, each.labels);
      }
    }
    m_tables[measure.name] = {measure.by, groups.Values()};
    // A short form may leave out cases that have a published number.
    if (!experiment.isShort) CheckPublishedLabels(measure, Of(measure));
  }
}

std::vector<MeasuredValue> Measurements::Select(const ValueSelection& selection) const {
  const std::vector<MeasuredValue>& all = m_tables.at(selection.measure).values;
  std::vector<MeasuredValue> values = all;
  std::erase_if(values, [&](const MeasuredValue& value) {
    return !std::equal(selection.labels.begin(), selection.labels.end(), value.labels.begin(),
                       [](const std::string& wanted, const std::string& label) {
                         return wanted == kAnyLabel || wanted == label;
                       });
  });
  if (values.empty()) {
    throw InputError(selection.where,
                     fmt::format("{} has no value labelled '{}', expected the likes of {}",
                                 Quoted(selection.measure), fmt::join(selection.labels, "/"),
                                 Quoted(all.front().Path())));
  }
  return values;
}

std::vector<double> Measurements::Counterparts(const ValueSelection& selection,
                                               const ValueSelection& other) const {
  const std::vector<MeasuredValue> candidates = Select(other);
  std::vector<double> counterparts;
  for (const MeasuredValue& value : Select(selection)) {
    const auto match = std::find_if(candidates.begin(), candidates.end(), [&](const auto& each) {
      const std::vector<std::string> labels = FreeLabels(other, each);
      return labels.empty() || labels == FreeLabels(selection, value);
    });
    if (match == candidates.end()) {
      throw InputError(
          other.where,
          fmt::format("{} has no counterpart in {}, expected the same labels at each *",
                      Quoted(value.Path()), Quoted(other.measure)));
    }
    counterparts.push_back(match->value);
  }
  return counterparts;
}

std::vector<NamedTexts> Measurements::RowsOfEarlier(
    const ValueSelection& from, const std::optional<ValueSelection>& against) const {
  std::vector<MeasuredValue> values = Select(from);
  if (against) {
    const std::vector<double> bases = Counterparts(from, *against);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i].value = 100 * (values[i].value / bases[i] - 1);
    }
  }
  const std::vector<std::string>& columns = m_tables.at(from.measure).columns;
  std::vector<NamedTexts> rows;
  for (const MeasuredValue& value : values) {
    NamedTexts& row = rows.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i) row[columns[i]] = value.labels[i];
    row[kValueColumn] = fmt::to_string(value.value);
  }
  return rows;
}

std::vector<std::string> FreeLabels(const ValueSelection& selection, const MeasuredValue& value) {
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < selection.labels.size(); ++i) {
    if (selection.labels[i] == kAnyLabel) labels.push_back(value.labels[i]);
  }
  return labels;
}

}  // namespace railyard
