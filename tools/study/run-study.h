#pragma once

#include <filesystem>
#include <stop_token>

#include "tools/study/case-runner.h"
#include "tools/study/study-results.h"

namespace railyard {

struct StudyOptions {
  /// The result folder, in which the study resumes.
  std::filesystem::path folder;
  /// Only a runner that awaits the others writes the tables, and has results.
  RunnerOptions runner;
};

struct StudyOutcome {
  StudyResults results;
  std::size_t casesDone = 0;
  std::size_t casesRunHere = 0;
};

/// Runs the cases and writes the tables, the chart and the report, after a request to `stop` too.
/// A case that fails is a row of the results. It prints nothing and handles no signal.
StudyOutcome RunStudy(const Study& study, const StudyOptions& options, Log& log,
                      const std::stop_token& stop = {});

}  // namespace railyard
