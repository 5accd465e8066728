#pragma once

#include <string>

#include "cli/shell/progress-reporter.h"
#include "common/flags.h"
#include "tools/study/case-runner.h"

namespace railyard {

inline Flag JobsFlag(const std::string& byDefault) {
  return {{"-j", "--jobs"}, "N", "cases at a time (default: " + byDefault + ")"};
}

inline RunnerOptions ReadRunnerFlags(const Flags& flags) {
  constexpr std::uint32_t kMostJobs = 1024;
  RunnerOptions options{.onLongCase = ProgressReporter::Announce};
  if (auto value = flags.Value("-j")) {
    options.jobs = value->Count32("the number of jobs", 1, kMostJobs);
  }
  return options;
}

}  // namespace railyard
