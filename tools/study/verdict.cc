#include "tools/study/verdict.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

std::vector<double> OtherSides(const Finding& finding, const Measurements& measurements) {
  if (finding.other) return measurements.Counterparts(finding.value, *finding.other);
  std::vector<double> sides;
  for (const MeasuredValue& value : measurements.Select(finding.value)) {
    if (finding.number) {
      sides.push_back(*finding.number);
    } else if (value.published) {
      sides.push_back(value.published->value);
    } else {
      throw InputError(finding.value.where,
                       Quoted(value.Path()) + " has no published number to be compared with");
    }
  }
  return sides;
}

/// Above 0 if the comparison holds; relative, so that large and small values weigh the same.
double Margin(const Finding& finding, double value, double bound) {
  const double excess = (value - bound) / (bound == 0 ? 1 : std::abs(bound));
  if (finding.relation == Finding::Relation::Near) return finding.tolerance - std::abs(excess);
  return finding.relation == Finding::Relation::Above ? excess : -excess;
}

std::string Expectation(const Finding& finding) {
  if (finding.relation == Finding::Relation::Near) {
    return fmt::format("within {:g}% of", 100 * finding.tolerance);
  }
  return finding.relation == Finding::Relation::Above ? "above" : "below";
}

}  // namespace

Verdict Judge(const Finding& finding, const Measurements& measurements) {
  const std::vector<MeasuredValue> values = measurements.Select(finding.value);
  const std::vector<double> sides = OtherSides(finding, measurements);
  std::vector<double> margins;
  for (std::size_t i = 0; i < values.size(); ++i) {
    margins.push_back(Margin(finding, values[i].value, finding.factor * sides[i]));
  }
  const auto worst =
      static_cast<std::size_t>(std::min_element(margins.begin(), margins.end()) - margins.begin());
  return {
      finding.claim, margins[worst] > 0,
      fmt::format("{}/{} is {:.5g}, expected {} {}{:.5g}", finding.value.measure,
                  values[worst].Path(), values[worst].value, Expectation(finding),
                  finding.factor == 1 ? "" : fmt::format("{:g} x ", finding.factor), sides[worst])};
}

}  // namespace railyard
