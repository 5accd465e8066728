#include <chrono>
#include <iostream>

#include "astra/results/closing-summary.h"
#include "astra/results/end-to-end-csv.h"
#include "astra/results/simai-console.h"
#include "astra/results/time-chart.h"
#include "cli/analytical-estimate.h"
#include "cli/command.h"
#include "cli/flag-values.h"
#include "cli/saved-file.h"
#include "cli/simulation.h"

namespace railyard {
namespace {

constexpr std::string_view kAnalyticalArguments =
    "-w WORKLOAD (-busbw FILE | -nv GIB/S -nic GIB/S | -n TOPOLOGY) [FLAG...]";

void DeclareSimaiAnalyticalFlags(CommandLine& line) {
  DeclareEstimateFlags(line);
  line.Add({{"-r", "--result"},
            "PREFIX",
            "starts the files' names under results/ (default: from the workload's name)"});
  line.Add({{"-r_f", "--result_folder"}, "DIR", "a folder under results/ for the files"});
  line.Add({{"-v", "--visual"}, "[0|1]", "also writes chart.html"});
  line.Add({{"-l", "--lang"}, "en|ja", "the chart's language (default en)"});
}

void DeclareAnalyticalFlags(CommandLine& line) {
  DeclareSimaiAnalyticalFlags(line);
  line.Add({{"-o", "--output"}, "DIR", "a result folder, whose files have no prefix"});
  line.Add({{"--quiet"}, "", "no summary; warnings still show"});
}

/// Nothing if no chart is asked for.
std::optional<ChartLanguage> ReadChartFlags(const CommandLine& line, Log& log) {
  auto language = ChartLanguage::English;
  if (auto name = line.Value("-l")) {
    language = static_cast<ChartLanguage>(name->Choice("the language", {"en", "ja"}));
  }
  std::optional<Fields> visual = line.Value("-v");
  if (visual && (visual->Peek().empty() || visual->Flag("the value"))) return language;
  if (line.Has("-l")) WarnOfIdleFlags({"-l"}, "without -v", log);
  return std::nullopt;
}

/// The start of the files' paths below the results folder, as SimAI makes it.
std::string ResultPrefix(const CommandLine& line, const AnalyticalEstimate& estimate) {
  std::string prefix = line.Text("-r");
  if (prefix.empty() || (prefix.ends_with('/') && !estimate.isLaterForm)) {
    prefix += estimate.derivedName;
  }
  return line.Has("-r_f") ? line.Text("-r_f") + "/" + prefix : prefix;
}

/// An estimate and its files, which both programs share.
class AnalyticalRun {
 public:
  explicit AnalyticalRun(const CommandLine& line)
      : m_chart(ReadChartFlags(line, m_console.GetLog())),
        m_estimate(EstimateFromFlags(line, m_console.GetLog())),
        m_prefix(ResultPrefix(line, m_estimate)),
        m_label(m_prefix.substr(m_prefix.rfind('/') + 1)) {}

  Log& GetLog() { return m_console.GetLog(); }
  const AnalyticalEstimate& Estimate() const { return m_estimate; }
  /// The start of the names that SimAI gives its files.
  const std::string& Label() const { return m_label; }
  std::filesystem::path SimaiFolder() const {
    return std::filesystem::path("results/" + m_prefix).parent_path().lexically_normal();
  }

  void AddFiles(ResultFolder& folder, const std::string& namePrefix) const {
    folder.Add(namePrefix + "EndToEnd.csv")
        .Write(FormatAnalyticalEndToEndCsv(m_estimate.table, m_label));
    if (m_chart) {
      const std::string title = m_label.empty() ? m_estimate.derivedName : m_label;
      folder.Add(namePrefix + "chart.html")
          .Write(FormatTimeChart(m_estimate.table, title.substr(0, title.find_last_not_of('-') + 1),
                                 *m_chart));
    }
    if (m_estimate.measured) {
      folder.Add(namePrefix + "busbw.yaml").Write(FormatBusBandwidths(*m_estimate.measured));
    }
  }

  RunReport Report(const CommandLine& line) {
    return {.version = std::string(Version()),
            .command = line.Words(),
            .model = "simai",
            .backend = "analytical",
            .seed = 1,
            .settings = m_estimate.settings,
            .warnings = m_console.GetLog().Warnings(),
            .job = m_estimate.job,
            .cost = CostSince(m_began)};
  }

 private:
  std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
  Console m_console;
  std::optional<ChartLanguage> m_chart;
  AnalyticalEstimate m_estimate;
  std::string m_prefix;
  std::string m_label;
};

std::vector<std::string> PathsIn(const ResultFolder& folder) {
  std::vector<std::string> paths = folder.NamesInside();
  for (std::string& path : paths) path = (folder.Path() / path).string();
  return paths;
}

ExitStatus RunAsSimaiAnalytical(const CommandLine& line) {
  if (line.Has("-n")) RequireWritableFolder("results");
  AnalyticalRun run(line);
  ResultFolder folder(run.SimaiFolder());
  run.AddFiles(folder, run.Label());
  folder.Commit();
  std::cout << FormatSimaiAnalyticalRows(run.Estimate().table)
            << FormatClosingSummary(run.Report(line), PathsIn(folder))
            << "SimAI-Analytical finished.\n";
  return ExitStatus::Done;
}

ExitStatus RunAnalytical(const CommandLine& line) {
  const bool isPlain = line.Has("-o");
  if (line.Has("-n")) RequireWritableFolder(isPlain ? line.Text("-o") : "results");
  AnalyticalRun run(line);
  ResultFolder folder(isPlain ? std::filesystem::path(line.Text("-o")) : run.SimaiFolder());
  const std::string namePrefix = isPlain ? "" : run.Label();
  run.AddFiles(folder, namePrefix);
  if (isPlain && line.Has("-r") && !run.Label().empty()) run.AddFiles(folder, run.Label());
  if (isPlain && line.Has("-r_f")) WarnOfIdleFlags({"-r_f"}, "with -o", run.GetLog());

  folder.AddSummary(namePrefix + ResultFolder::kSummaryName);
  RunReport report = run.Report(line);
  folder.Commit(report);
  if (!line.Has("--quiet")) std::cout << FormatClosingSummary(report, PathsIn(folder));
  return ExitStatus::Done;
}

}  // namespace

Command AnalyticalCommand() {
  return {"analytical", kAnalyticalArguments,
          "Estimates one training iteration from bus bandwidths, with no network.",
          DeclareAnalyticalFlags, RunAnalytical};
}

Command SimaiAnalyticalCommand() {
  return {"SimAI_analytical", kAnalyticalArguments,
          "Stands in for SimAI's analytical mode: the same flags and files.",
          DeclareSimaiAnalyticalFlags, RunAsSimaiAnalytical};
}

}  // namespace railyard
