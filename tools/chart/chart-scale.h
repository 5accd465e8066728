#pragma once

#include <string>
#include <vector>

namespace railyard {

/// Maps values to pixels along one axis, whose ends and ticks are round numbers.
class ChartScale {
 public:
  /// A linear scale includes 0. A logarithmic one ignores values that are not above 0.
  ChartScale(const std::vector<double>& values, bool isLogarithmic, double firstPixel,
             double lastPixel);

  bool Shows(double value) const { return !m_isLogarithmic || value > 0; }
  double Pixel(double value) const;
  /// Where bars start.
  double BasePixel() const { return m_isLogarithmic ? m_firstPixel : Pixel(0); }
  const std::vector<double>& Ticks() const { return m_ticks; }
  /// Such as "0.5", "2000" or, among powers of ten, "10k".
  std::string TickLabel(double tick) const;

 private:
  bool m_isLogarithmic;
  double m_firstPixel;
  double m_lastPixel;
  std::vector<double> m_ticks;
};

}  // namespace railyard
