#pragma once

#include "astra/records/run-report.h"
#include "cli/result-folder.h"
#include "cli/simulation-options.h"
#include "common/log.h"

namespace railyard {

/// A run's report.json, and the report.html and timeline.json that its options ask for.
class ReportFiles {
 public:
  /// Writes none of them.
  ReportFiles() = default;
  ReportFiles(const SimulationOptions& options, ResultFolder& folder);

  /// Fills in the report's causes, and writes the files.
  void Conclude(RunReport& report, Log& log) const;

 private:
  OutputFile* m_data = nullptr;
  OutputFile* m_page = nullptr;
  OutputFile* m_timeline = nullptr;
};

}  // namespace railyard
