#include "astra/workload/traces/trace-set.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "astra/workload/traces/cut-splits.h"
#include "astra/workload/traces/groups-file.h"
#include "common/activity.h"
#include "common/words.h"

namespace railyard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789";

/// The number after "rank" or "worker", or else the last one.
std::optional<std::uint32_t> RankInName(const fs::path& file) {
  const std::string name = ToLower(file.filename().string());
  std::optional<long double> number;
  for (std::size_t at = name.find_first_of(kDigits); at != std::string::npos;) {
    const std::size_t end = name.find_first_not_of(kDigits, at);
    number = ParseNumber(name.substr(at, end - at));
    const std::string before = name.substr(0, name.find_last_not_of("-_.0123456789", at) + 1);
    if (before.ends_with("rank") || before.ends_with("worker")) break;
    at = name.find_first_of(kDigits, end);
  }
  if (!number || *number >= kMostTraceRanks) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

bool IsNamedAsTrace(const fs::path& file, const std::string& prefix) {
  const std::string name = file.filename().string();
  const fs::path plain = file.extension() == ".gz" ? file.stem() : file;
  const std::string extension = ToLower(plain.extension().string());
  return name.starts_with(prefix) && !name.starts_with('.') &&
         (extension == ".json" || extension == ".et");
}

/// Those with a number in their names, if any has: the others are the likes of summary.json.
std::vector<fs::path> ListTraceFiles(const fs::path& path) {
  std::error_code error;
  const bool isFolder = fs::is_directory(path, error);
  if (!isFolder && fs::exists(path, error)) return {path};
  const std::string prefix = isFolder ? "" : path.filename().string();
  const fs::path folder = isFolder ? path : path.parent_path();
  std::vector<fs::path> files;
  for (const auto& item : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    if (!item.is_directory(error) && IsNamedAsTrace(item.path(), prefix)) {
      files.push_back(folder / item.path().filename());
    }
  }
  // STAGE writes the file of groups beside the traces, and with the same start.
  if (std::ranges::any_of(files, [](const fs::path& file) { return file.extension() == ".et"; })) {
    std::erase_if(files, [](const fs::path& file) {
      return file.extension() == ".json" && StartsAsGroupsFile(TraceInput(file).Head());
    });
  }
  const auto hasNoNumber = [](const fs::path& file) {
    return file.filename().string().find_first_of(kDigits) == std::string::npos;
  };
  if (!std::all_of(files.begin(), files.end(), hasNoNumber)) std::erase_if(files, hasNoNumber);
  if (files.empty()) {
    throw InputError({path.string()},
                     fmt::format("{}, expected a trace, a folder of .json or .et files such as "
                                 "rank0.json, or the start of their names",
                                 isFolder ? "the folder holds no trace" : "there is no such file"));
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// By what the files say, if that tells them apart, and else by their names.
void AssignRanks(std::vector<RankTrace>& traces) {
  std::set<std::optional<std::uint32_t>> stated;
  for (const RankTrace& trace : traces) stated.insert(trace.rank);
  if (stated.size() < traces.size() || stated.contains(std::nullopt)) {
    for (RankTrace& trace : traces) {
      trace.rank = RankInName(trace.source);
      if (trace.rank) continue;
      if (traces.size() > 1) {
        throw InputError({trace.source}, "the file has no rank, expected a name like rank0.json");
      }
      trace.rank = 0;
    }
  }
  std::stable_sort(traces.begin(), traces.end(),
                   [](const auto& a, const auto& b) { return a.rank < b.rank; });
}

void ExpectOneJob(const TraceSet& set) {
  for (std::size_t i = 1; i < set.traces.size(); ++i) {
    const RankTrace& earlier = set.traces[i - 1];
    const RankTrace& trace = set.traces[i];
    if (earlier.rank == trace.rank || earlier.format != trace.format) {
      throw InputError(
          {set.path},
          fmt::format("{} and {} are {}, expected the files of one job; to pick those, add the "
                      "start of their names to the path",
                      earlier.source, trace.source,
                      earlier.rank == trace.rank ? fmt::format("both for rank {}", *trace.rank)
                                                 : "in different formats"));
    }
  }
}

void ApplyGroupsFile(const fs::path& path, std::vector<RankTrace>& traces) {
  const std::map<std::string, ListedGroup> groups = ReadGroupsFile(path);
  for (RankTrace& trace : traces) {
    TraceBuilder builder(trace);
    for (std::uint32_t group = 1; group < trace.groups.size(); ++group) {
      const auto listed = groups.find(trace.groups[group].name);
      if (listed == groups.end()) continue;
      builder.SetMembers(group, listed->second.members, listed->second.where);
    }
  }
}

void WarnOfUnsimulated(const TraceSet& set, Log& log) {
  std::set<std::string_view> seen;
  for (const RankTrace& trace : set.traces) {
    for (const TraceEntry& entry : trace.entries) {
      const std::string_view source = trace.Text(entry.type);
      // An operation that is unknown has had its warning.
      const bool isUnknown = entry.operation == &kNoOperation && source.starts_with('\'');
      if (!entry.isUnsimulated || isUnknown || !seen.insert(source).second) continue;
      log.Warn(trace.Where(entry).Say(fmt::format(
          "the communication of {} is not simulated, since the trace does not give its sizes and "
          "peers on the GPUs' network; it {}",
          source,
          entry.operation == &kComputeOperation ? "keeps its recorded time" : "adds no time")));
    }
  }
}

/// What a trace tells of the number of ranks.
struct RankBounds {
  std::uint32_t exact = 0;
  std::uint32_t least = 0;
  bool usesAllRanks = false;
};

void Tighten(RankBounds& bounds, const RankTrace& trace) {
  bounds.exact = std::max({bounds.exact, trace.worldSize, trace.groups[0].size});
  for (const TraceGroup& group : trace.groups) {
    bounds.least = std::max(bounds.least, group.size);
    for (const std::uint32_t rank : group.members) bounds.least = std::max(bounds.least, rank + 1);
  }
  for (const TraceEntry& entry : trace.entries) {
    if (entry.operation->IsPointToPoint() && trace.servesAllRanks) {
      bounds.least = std::max({bounds.least, entry.owner + 1, entry.peer + 1});
    } else if (entry.operation->Communicates() && trace.groups[entry.group].size == 0) {
      bounds.usesAllRanks = true;
      bounds.exact = std::max(bounds.exact, entry.inSplit.size);
    }
  }
}

}  // namespace

std::uint32_t TraceSet::RecordedRanks() const {
  RankBounds bounds;
  for (const RankTrace& trace : traces) Tighten(bounds, trace);
  if (!shared) return std::max({bounds.exact, bounds.least, *traces.back().rank + 1});
  return bounds.exact == 0 && bounds.usesAllRanks ? 0 : std::max(bounds.exact, bounds.least);
}

TraceSet ReadTraceSet(const TraceSource& source, Log& log) {
  TraceSet set{.path = source.path.string()};
  if (set.path.find("://") != std::string::npos) {
    throw InputError({set.path}, "this is a URL, expected a file or folder: download it first");
  }
  std::vector<fs::path> files = ListTraceFiles(source.path);
  if (source.oneTrace && files.size() > 1) {
    log.Warn(fmt::format("of the {} traces in {}, all ranks replay {}", files.size(), set.path,
                         files.front().string()));
    files.resize(1);
  }
  // Growing the list would copy the traces, since moving a deque may throw.
  set.traces.reserve(files.size());
  Activity reading("reading the traces");
  for (const fs::path& file : files) {
    set.traces.push_back(ReadRankTrace(file, source.gpu, log));
    reading.SetDone(set.traces.size(), files.size());
  }
  set.shared = source.oneTrace || files.front() == source.path;
  AssignRanks(set.traces);
  ExpectOneJob(set);
  if (!source.groupsPath.empty()) ApplyGroupsFile(source.groupsPath, set.traces);
  CompleteSplits(set.traces, log);
  WarnOfUnsimulated(set, log);
  return set;
}

}  // namespace railyard
