#include "tools/chart/chart-scale.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace railyard {
namespace {

std::vector<double> Multiples(double step, double least, double most) {
  const auto first = static_cast<int>(std::floor(least / step));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(most / step)));
  std::vector<double> multiples;
  for (int i = first; i <= last; ++i) multiples.push_back(i * step);
  return multiples;
}

std::vector<double> LinearTicks(std::vector<double> values) {
  constexpr double kMostSteps = 6;
  values.push_back(0);
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  const double leastStep = *most > *least ? (*most - *least) / kMostSteps : 1;
  const double decade = std::pow(10, std::floor(std::log10(leastStep)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= leastStep) return Multiples(factor * decade, *least, *most);
  }
  return Multiples(10 * decade, *least, *most);
}

std::vector<double> LogarithmicTicks(std::vector<double> values) {
  std::erase_if(values, [](double value) { return value <= 0; });
  if (values.empty()) values.push_back(1);
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  std::vector<double> ticks = Multiples(1, std::log10(*least), std::log10(*most));
  for (double& tick : ticks) tick = std::pow(10, tick);
  return ticks;
}

}  // namespace

ChartScale::ChartScale(const std::vector<double>& values, bool isLogarithmic, double firstPixel,
                       double lastPixel)
    : m_isLogarithmic(isLogarithmic),
      m_firstPixel(firstPixel),
      m_lastPixel(lastPixel),
      m_ticks(isLogarithmic ? LogarithmicTicks(values) : LinearTicks(values)) {}

double ChartScale::Pixel(double value) const {
  const auto place = [&](double v) { return m_isLogarithmic ? std::log10(v) : v; };
  const double first = place(m_ticks.front());
  const double share = (place(value) - first) / (place(m_ticks.back()) - first);
  return m_firstPixel + share * (m_lastPixel - m_firstPixel);
}

std::string ChartScale::TickLabel(double tick) const {
  if (m_isLogarithmic && tick >= 1e6) return fmt::format("{:g}M", tick / 1e6);
  if (m_isLogarithmic && tick >= 1e3) return fmt::format("{:g}k", tick / 1e3);
  return fmt::format("{:g}", tick);
}

}  // namespace railyard
