#include "cli/report-files.h"

#include "astra/analysis/diagnosis.h"
#include "tools/report/report-data.h"
#include "tools/report/report-page.h"
#include "tools/report/timeline.h"

namespace railyard {

ReportFiles::ReportFiles(const SimulationOptions& options, ResultFolder& folder)
    : m_data(&folder.Add(kReportDataName)),
      m_page(options.writesReport ? &folder.Add(kReportPageName) : nullptr),
      m_timeline(options.timeline ? &folder.Add("timeline.json") : nullptr) {}

void ReportFiles::Conclude(RunReport& report, Log& log) const {
  const FabricFacts fabric(report.network);
  report.causes = Diagnose(report, fabric);
  if (m_data == nullptr) return;
  const std::string data = FormatReportData(report, fabric);
  m_data->Write(data);
  if (m_page != nullptr) m_page->Write(FormatReportPage(data));
  if (m_timeline == nullptr) return;
  WriteTimeline(report, fabric, *m_timeline);
  if (report.job.tasks.size() == kMostTaskSlices) {
    log.Warn(
        "timeline.json stops at a million tasks; a lower TIMELINE_RANKS follows its GPUs further");
  }
}

}  // namespace railyard
