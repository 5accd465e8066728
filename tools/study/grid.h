#pragma once

#include <functional>
#include <vector>

#include "common/yaml/yaml-value.h"

namespace railyard {

/// A value of one axis, or a combination of the values of several.
struct GridPoint {
  /// By axis.
  NamedTexts labels;
  /// Each has what it sets for its key. Those of later axes come later.
  std::vector<YamlValue> changes;
};

std::string LabelOf(const YamlValue& value);

/// An axis is a list of values, or a map of them by label. A value sets what the axis is named
/// after, unless it `holdsChanges` of its own.
std::vector<GridPoint> ReadAxis(const YamlValue& axis,
                                const std::function<bool(const YamlValue&)>& holdsChanges);

/// Each of `points` with each value of a further axis, which is at `source`.
std::vector<GridPoint> Cross(const std::vector<GridPoint>& points,
                             const std::vector<GridPoint>& axis, const YamlValue& source,
                             std::size_t casesPerPoint, std::size_t mostCases);

}  // namespace railyard
