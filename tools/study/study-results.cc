#include "tools/study/study-results.h"

#include <cmath>
#include <set>

#include <boost/math/distributions/students_t.hpp>

#include "common/text-reader.h"
#include "tools/study/result-rows.h"

namespace railyard {
namespace {

/// A benchmark of several collectives or sizes has them in its metrics' names.
void AddBenchMetrics(const std::filesystem::path& path, NamedTexts& metrics) {
  std::vector<NamedTexts> rows;
  VisitResultRows(path, [&](const NamedTexts& row) { rows.push_back(row); }, {});
  for (NamedTexts& row : rows) {
    const std::string prefix =
        rows.size() == 1 ? "bench." : "bench." + row["collective"] + "." + row["bytes"] + ".";
    for (const char* column : {"time_us", "algbw_gbs", "busbw_gbs"}) {
      if (ParseNumber(row[column])) metrics[prefix + column] = row[column];
    }
  }
}

NamedTexts ReadCaseMetrics(const std::filesystem::path& folder) {
  NamedTexts metrics;
  VisitResultRows(folder / "summary.json", [&](const NamedTexts& row) { metrics = row; }, {});
  const bool isApproximate = metrics["approximate"] == "true";
  std::erase_if(metrics, [](const auto& metric) {
    const auto& [name, text] = metric;
    if (!ParseNumber(text)) return true;
    return !name.starts_with("result.") && !name.starts_with("network.") &&
           !(name.starts_with("jobs.") && (name.ends_with("_us") || name.ends_with("slowdown")));
  });
  if (isApproximate) metrics["approximate"] = "1";
  if (std::filesystem::exists(folder / "bench.csv")) AddBenchMetrics(folder / "bench.csv", metrics);
  return metrics;
}

/// Welford's method, which gives equal values no spread at all.
SeedStatistics StatisticsOf(const std::vector<double>& values) {
  SeedStatistics statistics;
  double squares = 0;
  for (const double value : values) {
    const double step = value - statistics.mean;
    statistics.mean += step / static_cast<double>(++statistics.count);
    squares += step * (value - statistics.mean);
  }
  if (values.size() < 2) return statistics;
  const auto count = static_cast<double>(values.size());
  const double deviation = std::sqrt(squares / (count - 1));
  statistics.standardDeviation = deviation;
  statistics.halfWidth = boost::math::quantile(boost::math::students_t(count - 1), 0.975) *
                         deviation / std::sqrt(count);
  return statistics;
}

}  // namespace

StudyResults GatherStudyResults(const Study& study, const std::vector<Case>& cases,
                                const std::vector<std::optional<CaseOutcome>>& outcomes,
                                const std::filesystem::path& folder) {
  StudyResults results;
  std::vector<std::map<std::string, std::vector<double>>> samples(study.points.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::optional<CaseOutcome>& outcome = outcomes[i];
    if (!outcome) {
      results.cases.push_back({cases[i].name, "pending", "it has not run"});
    } else if (!outcome->IsDone()) {
      results.cases.push_back({cases[i].name, "failed", outcome->error});
    } else {
      results.cases.push_back({cases[i].name, "done", "", ReadCaseMetrics(folder / cases[i].name)});
    }
    for (const auto& [metric, text] : results.cases.back().metrics) {
      samples[study.PointOfCase(i)][metric].push_back(
          static_cast<double>(ParseNumber(text).value_or(0)));
    }
  }
  for (const auto& ofPoint : samples) {
    auto& statistics = results.points.emplace_back();
    for (const auto& [metric, values] : ofPoint) statistics[metric] = StatisticsOf(values);
  }
  return results;
}

std::vector<std::string> MetricsOf(const StudyResults& results) {
  std::set<std::string> metrics;
  for (const auto& point : results.points) {
    for (const auto& [metric, statistics] : point) metrics.insert(metric);
  }
  return {metrics.begin(), metrics.end()};
}

}  // namespace railyard
