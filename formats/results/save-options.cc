#include "formats/results/save-options.h"

#include "common/words.h"

namespace railyard {

void DeclareSaveFlags(std::string_view command, Flags& flags) {
  flags.Add({{"-o", "--output"}, "DIR", "the result folder (default: a new one under results/)"});
  flags.Add({{"--no-report"}, "", "writes no report.html; 'railyard report' can make it later"});
  flags.Add({{"--quiet"}, "", "no progress, notes or summary; warnings still show"});
  if (command != "replay") return;
  flags.Add({{"--output-path"},
             "[DIR]",
             "gets replayedCommsPerf.rank<r>.json for each rank; empty (the default) skips them"});
  flags.Add({{"--output-ranks"}, "LIST", "whose files are written: all (the default), 0,2 or 0:7"});
}

SaveOptions ReadSaveFlags(const Flags& flags, Scenario& scenario) {
  SaveOptions options{.folder = flags.Text("-o"), .writesReport = !flags.Has("--no-report")};
  auto* replay = std::get_if<ReplayTraffic>(&scenario.traffic);
  if (replay == nullptr) return options;
  const std::string folder = flags.Text("--output-path");
  if (folder.find("://") != std::string::npos) {
    throw InputError({"--output-path"}, "this is a URL, expected a folder");
  }
  options.replayedTracesFolder = folder;
  const std::string ranks = flags.Has("--output-ranks") ? flags.Text("--output-ranks") : "all";
  if (!folder.empty()) {
    replay->describedRanks = ranks;
  } else if (!EqualsIgnoringCase(ranks, "all")) {
    scenario.idleFlags.emplace_back("--output-ranks without --output-path");
  }
  return options;
}

}  // namespace railyard
