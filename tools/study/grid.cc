#include "tools/study/grid.h"

#include <utility>

#include <fmt/format.h>

#include "common/words.h"

namespace railyard {

std::string LabelOf(const YamlValue& value) {
  if (value.Is(YamlValue::Kind::Text)) return value.Text();
  const bool isMap = value.Is(YamlValue::Kind::Map);
  std::vector<std::string> parts;
  for (const YamlValue& part : isMap ? value.Members() : value.Items()) {
    parts.push_back((isMap ? part.Key() + "=" : "") + LabelOf(part));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::vector<GridPoint> ReadAxis(const YamlValue& axis,
                                const std::function<bool(const YamlValue&)>& holdsChanges) {
  std::vector<GridPoint> points;
  const bool hasLabels = axis.Is(YamlValue::Kind::Map);
  for (const YamlValue& value : hasLabels ? axis.Members() : axis.Items()) {
    points.push_back(
        {{{axis.Key(), hasLabels ? value.Key() : LabelOf(value)}},
         holdsChanges(value) ? value.Members() : std::vector{value.Renamed(axis.Key())}});
  }
  if (points.empty()) axis.Fail(Quoted(axis.Key()) + " is empty, expected its values");
  return points;
}

std::vector<GridPoint> Cross(const std::vector<GridPoint>& points,
                             const std::vector<GridPoint>& axis, const YamlValue& source,
                             std::size_t casesPerPoint, std::size_t mostCases) {
  if (points.size() * axis.size() * casesPerPoint > mostCases) {
    source.Fail(fmt::format("this makes over {} cases, expected fewer", mostCases));
  }
  std::vector<GridPoint> crossed;
  for (const GridPoint& earlier : points) {
    for (GridPoint point : axis) {
      point.labels.insert(earlier.labels.begin(), earlier.labels.end());
      point.changes.insert(point.changes.begin(), earlier.changes.begin(), earlier.changes.end());
      crossed.push_back(std::move(point));
    }
  }
  return crossed;
}

}  // namespace railyard
