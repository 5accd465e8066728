#include "astra/workload/flows/flow-sizes.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "common/columns.h"

namespace railyard {

FlowSizes::FlowSizes(TextReader& reader) {
  Location last;
  constexpr std::string_view kWhat = "a flow size and its cumulative share";
  std::optional<Fields> line = reader.RequireLine(kWhat);
  const bool isHeading = std::none_of(line->Words().begin(), line->Words().end(), StartsAsNumber);
  if (isHeading) line = reader.RequireLine(kWhat);
  for (; line; line = NextDataLine(reader, kWhat)) {
    line = SplitAlsoAt(*line, ",;%");
    const Point point{static_cast<double>(line->Bytes("the size")),
                      line->Number("the cumulative share", 0, 100)};
    line->ExpectEnd("the size and its cumulative share");
    // The share of the first point is that of flows of exactly its size.
    if (m_points.empty()) m_points.push_back({point.bytes, 0});
    if (point.bytes < m_points.back().bytes || point.share < m_points.back().share) {
      line->Fail("this point is below the one before, expected sizes and shares that never fall");
    }
    m_points.push_back(point);
    last = line->Where();
  }
  constexpr double kRoundingError = 1e-4;
  const double whole = m_points.back().share;
  if (std::abs(whole - 1) > kRoundingError && std::abs(whole / 100 - 1) > kRoundingError) {
    throw InputError(last, fmt::format("the last share is {:g}, expected 100 or 1", whole));
  }
  for (Point& point : m_points) point.share /= whole;
  if (MeanBytes() < 1) throw InputError(last, "the mean size is below one byte, expected more");
}

double FlowSizes::MeanBytes() const {
  double mean = 0;
  for (std::size_t i = 1; i < m_points.size(); ++i) {
    const Point& low = m_points[i - 1];
    const Point& high = m_points[i];
    mean += (low.bytes + high.bytes) / 2 * (high.share - low.share);
  }
  return mean;
}

std::uint64_t FlowSizes::Quantile(double share) const {
  const auto high = std::partition_point(m_points.begin(), m_points.end(),
                                         [&](const Point& point) { return point.share <= share; });
  const Point& low = *(high - 1);
  const double along = (share - low.share) / (high->share - low.share);
  return static_cast<std::uint64_t>(
      std::max(1.0, std::round(low.bytes + along * (high->bytes - low.bytes))));
}

}  // namespace railyard
