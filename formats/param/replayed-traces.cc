#include "formats/param/replayed-traces.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "formats/param/replay-json.h"

namespace railyard {
namespace {

constexpr std::string_view kReplayedTraceStem = "replayedCommsPerf.rank";

/// The replayed traces of an earlier run in `folder`, unless they are this run's input.
std::set<std::string> EarlierReplayedTraces(const std::filesystem::path& folder,
                                            const std::filesystem::path& input) {
  if (std::filesystem::equivalent(input, folder)) return {};
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string stem = file.path().stem().string();
    if (file.path().extension() == ".json" && stem.starts_with(kReplayedTraceStem) &&
        ParseNumber(stem.substr(kReplayedTraceStem.size()))) {
      names.insert(file.path().filename().string());
    }
  }
  return names;
}

std::string ReplayedTraceName(std::uint32_t rank) {
  return fmt::format("{}{}.json", kReplayedTraceStem, rank);
}

}  // namespace

void ClaimReplayedTraces(const std::vector<std::uint32_t>& ranks, ResultFolder& folder) {
  std::vector<std::string> names(ranks.size());
  std::ranges::transform(ranks, names.begin(), ReplayedTraceName);
  folder.RecogniseResult(names);
  for (const std::string& name : names) folder.Claim(name);
}

void WriteReplayedTraces(const ReplayResult& replay, const std::vector<std::uint32_t>& ranks,
                         ResultFolder& folder) {
  const std::set<std::string> earlier = EarlierReplayedTraces(folder.Path(), replay.traceFolder);
  // One at a time, since there may be more ranks than a process can have open files.
  for (const std::uint32_t rank : ranks) {
    const OutputClaim& claim = folder.Claim(ReplayedTraceName(rank));
    OutputFile file(claim.Path());
    WriteReplayedTrace(replay.ofRank(rank), file);
    claim.Commit(file);
  }
  folder.Supersede({earlier.begin(), earlier.end()});
  folder.Commit();
}

}  // namespace railyard
