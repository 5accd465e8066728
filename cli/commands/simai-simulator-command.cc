#include <iostream>
#include <optional>

#include "astra/simulation/scenario-flags.h"
#include "cli/commands/simulation-command.h"
#include "cli/shell/interrupt.h"
#include "formats/results/run-logs.h"
#include "formats/simai/dimension-utilization.h"
#include "formats/simai/end-to-end-csv.h"
#include "formats/simai/simai-console.h"

namespace railyard {
namespace {

void DeclareSimaiSimulatorFlags(CommandLine& line) {
  Flags ofRun("");
  DeclareScenarioFlags("run", ofRun);
  line.Add({{"-w", "--workload"}, "FILE", "a SimAI workload file, such as AICB writes"});
  for (const char* flag : {"-n", "-c", "-t"}) line.Add(*ofRun.Find(flag));
}

/// Writes SimAI's files, where and as SimAI does.
class SimaiFiles final : public RunLogs {
 public:
  using RunLogs::RunLogs;

  void OnAccepted(const Outline& outline) override {
    CatchInterrupts();
    m_folder = std::make_unique<ResultFolder>(std::filesystem::current_path(), "", GetLog(),
                                              InterruptToken());
    const std::string endToEndName = "ncclFlowModel_EndToEnd.csv";
    m_folder->RecogniseResult({endToEndName});
    OpenLogs(outline, *m_folder);
    m_endToEnd = &m_folder->Add(endToEndName);
    m_utilization = std::make_unique<CappedFile>(
        m_folder->Add("ncclFlowModel_test1_dimension_utilization_0.csv"), outline.lineLimit);
    std::cout << FormatSimaiOpening(outline.longestRtt, outline.largestBdpBytes) << std::flush;
  }

  std::vector<std::string> Commit(Result& result) {
    const LayerTable& layers = result.layers.front();
    m_endToEnd->Write(FormatEndToEndCsv(layers));
    WriteDimensionUtilization(*m_utilization, result.job.busyQueues, layers.total);
    m_utilization->WarnIfCut(GetLog());
    m_folder->Commit(result);
    return m_folder->Places();
  }

 private:
  std::unique_ptr<ResultFolder> m_folder;
  OutputFile* m_endToEnd = nullptr;
  std::unique_ptr<CappedFile> m_utilization;
};

ExitStatus RunAsSimai(const CommandLine& line) {
  Scenario scenario = ReadScenario("run", line);
  scenario.model = "simai";
  scenario.isAsSimaiSimulator = true;
  scenario.environment = ReadEnvironment();
  Console console;
  SimaiFiles files(console.GetLog());
  Result result = Simulate(scenario, console.GetLog(), files, InterruptToken());
  const std::vector<std::string> places = files.Commit(result);
  if (result.job.complete) {
    std::cout << FormatSimaiClosing(result.job, result.layers.front())
              << FormatSimaiNodeTraffic(result.network.payloads);
  }
  return Conclude(result, places, false);
}

}  // namespace

Command SimaiSimulatorCommand() {
  return {"SimAI_simulator", "-w WORKLOAD -n TOPOLOGY -c CONF [-t N]",
          "Stands in for SimAI's packet-level simulator: the same flags, AS_* variables and files.",
          DeclareSimaiSimulatorFlags, RunAsSimai};
}

}  // namespace railyard
