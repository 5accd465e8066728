#include "astra/workload/graph/placement.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "astra/workload/graph/draws.h"
#include "common/columns.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

using Numbers = std::vector<std::uint32_t>;

Numbers NumbersBelow(std::uint32_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Numbers ShuffledBelow(std::uint32_t count, std::uint64_t seed) {
  Numbers numbers = NumbersBelow(count);
  Draws(seed, Pattern::Placement).Shuffle(numbers, 0, count);
  return numbers;
}

std::uint32_t ServersOn(const ClusterShape& shape) {
  return (shape.gpus + shape.gpusPerServer - 1) / shape.gpusPerServer;
}

Placement ByServers(const Numbers& servers, const ClusterShape& shape) {
  Placement placement;
  for (const std::uint32_t server : servers) {
    const std::uint32_t first = server * shape.gpusPerServer;
    const std::uint32_t end = std::min(first + shape.gpusPerServer, shape.gpus);
    for (std::uint32_t gpu = first; gpu < end; ++gpu) placement.gpus.push_back(gpu);
  }
  return placement;
}

/// The first server of each leaf switch, then the second of each, and so on.
Placement SpreadOverLeaves(const ClusterShape& shape, std::uint64_t /*seed*/) {
  Numbers servers = NumbersBelow(ServersOn(shape));
  if (shape.leafOfGpu.empty()) return ByServers(servers, shape);
  std::map<std::uint32_t, std::uint32_t> serversOfLeaf;
  Numbers turnOfServer(servers.size());
  for (const std::uint32_t server : servers) {
    turnOfServer[server] = serversOfLeaf[shape.leafOfGpu[server * shape.gpusPerServer]]++;
  }
  std::stable_sort(servers.begin(), servers.end(),
                   [&](auto a, auto b) { return turnOfServer[a] < turnOfServer[b]; });
  return ByServers(servers, shape);
}

struct NamedPlacement {
  std::string_view name;
  Placement (*make)(const ClusterShape& shape, std::uint64_t seed);
};

constexpr auto kPlacements = std::to_array<NamedPlacement>({
    {"packed", [](const ClusterShape&, std::uint64_t) { return Placement(); }},
    {"spread", SpreadOverLeaves},
    {"random",
     [](const ClusterShape& shape, std::uint64_t seed) {
       return ByServers(ShuffledBelow(ServersOn(shape), seed), shape);
     }},
    {"random-gpus",
     [](const ClusterShape& shape, std::uint64_t seed) {
       return Placement{.gpus = ShuffledBelow(shape.gpus, seed), .prefersEmptyServers = false};
     }},
});

/// `entry` is "8" or "8-15".
void ListGpus(const std::string& entry, const Location& where, std::vector<bool>& listed,
              Numbers& gpus) {
  const std::vector<std::string> ends = Split(entry, '-');
  if (ends.size() > 2 || ends.front().empty() || ends.back().empty()) {
    throw InputError(where, fmt::format("found {}, expected GPU or FIRST-LAST", Quoted(entry)));
  }
  const auto lastGpu = static_cast<std::uint32_t>(listed.size() - 1);
  Fields numbers({ends.front(), ends.back()}, where);
  const std::uint32_t first = numbers.Count32("the GPU", 0, lastGpu);
  const std::uint32_t last = numbers.Count32("the last GPU of " + Quoted(entry), first, lastGpu);
  for (std::uint32_t gpu = first; gpu <= last; ++gpu) {
    if (listed[gpu]) numbers.Fail(fmt::format("GPU {} is listed twice, expected one rank", gpu));
    listed[gpu] = true;
    gpus.push_back(gpu);
  }
}

/// Hands out each GPU once.
class GpuPool {
 public:
  explicit GpuPool(const ClusterShape& shape)
      : m_shape(shape), m_taken(shape.gpus), m_serverInUse(ServersOn(shape)) {}

  Numbers TakeListed(const Numbers& gpus, const Location& file, std::uint32_t ranks) {
    if (gpus.size() != ranks) {
      throw InputError(file, fmt::format("the file lists {} GPUs, expected one for each of the "
                                         "job's {} ranks",
                                         gpus.size(), ranks));
    }
    for (const std::uint32_t gpu : gpus) {
      if (!m_taken[gpu]) continue;
      throw InputError(file, fmt::format("GPU {} belongs to an earlier job, expected a file for "
                                         "each job, with GPUs of its own",
                                         gpu));
    }
    return Take(gpus);
  }

  Numbers TakeFirstFree(const Placement& placement, std::uint32_t ranks) {
    Cursors& cursors = m_cursors[placement.gpus.empty() ? nullptr : &placement];
    Numbers gpus;
    const auto search = [&](std::uint32_t& cursor, bool needsEmptyServer) {
      for (; gpus.size() < ranks && cursor < m_shape.gpus; ++cursor) {
        const std::uint32_t gpu = placement.gpus.empty() ? cursor : placement.gpus.at(cursor);
        if (m_taken[gpu] || (needsEmptyServer && m_serverInUse[gpu / m_shape.gpusPerServer]))
          continue;
        m_taken[gpu] = true;
        gpus.push_back(gpu);
      }
    };
    if (placement.prefersEmptyServers) search(cursors.onEmptyServer, true);
    search(cursors.free, false);
    return Take(std::move(gpus));
  }

 private:
  /// In a placement's order, no GPU before these is on an empty server, or free.
  struct Cursors {
    std::uint32_t onEmptyServer = 0;
    std::uint32_t free = 0;
  };

  Numbers Take(Numbers gpus) {
    for (const std::uint32_t gpu : gpus) {
      m_taken[gpu] = true;
      m_serverInUse[gpu / m_shape.gpusPerServer] = true;
    }
    return gpus;
  }

  const ClusterShape& m_shape;
  std::vector<bool> m_taken;
  std::vector<bool> m_serverInUse;
  std::map<const Placement*, Cursors> m_cursors;
};

}  // namespace

Placement ReadPlacementFile(const std::string& path, std::uint32_t gpus) {
  Placement placement{.prefersEmptyServers = false, .file = Location{path}};
  std::vector<bool> listed(gpus);
  TextReader reader(path);
  // A first line that is no list is refused, and not taken for a note.
  for (auto line = reader.NextLine(); line; line = NextDataLine(reader, "GPU or FIRST-LAST")) {
    const Fields entries = SplitAlsoAt(*line, ",");
    for (const std::string& entry : entries.Words()) {
      ListGpus(entry, entries.Where(), listed, placement.gpus);
    }
  }
  if (placement.gpus.empty()) {
    throw InputError(*placement.file, "the file lists no GPU, expected one for each rank");
  }
  return placement;
}

Placement ReadPlacement(Fields name, const ClusterShape& shape, std::uint64_t seed) {
  const std::string word = name.Word("the placement");
  for (const NamedPlacement& placement : kPlacements) {
    if (EqualsIgnoringCase(word, placement.name)) return placement.make(shape, seed);
  }
  std::error_code ignored;
  if (!std::filesystem::exists(word, ignored)) {
    name.Fail(fmt::format("the placement is {}{}, expected {}", Quoted(word),
                          SuggestSpelling(word, PlacementNames()), DescribePlacements()));
  }
  return ReadPlacementFile(word, shape.gpus);
}

std::vector<std::string> PlacementNames() {
  std::vector<std::string> names;
  names.reserve(kPlacements.size());
  for (const NamedPlacement& placement : kPlacements) names.emplace_back(placement.name);
  return names;
}

std::string DescribePlacements() {
  std::vector<std::string> names = PlacementNames();
  names.emplace_back("a file that lists GPUs");
  return JoinAsList(names, "or");
}

std::vector<Numbers> PlaceJobs(const std::vector<GpuDemand>& jobs, const ClusterShape& shape) {
  std::uint64_t ranks = 0;
  for (const GpuDemand& job : jobs) ranks += job.ranks;
  if (ranks > shape.gpus) {
    throw InputError(fmt::format("the {} {} GPUs, expected at most the topology's {}",
                                 jobs.size() == 1 ? "job needs" : "jobs need", ranks, shape.gpus));
  }
  GpuPool pool(shape);
  std::vector<Numbers> gpusOfJob(jobs.size());
  // Files go first, so that the other jobs make way for them.
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Placement& placement = jobs[i].placement;
    if (placement.file)
      gpusOfJob[i] = pool.TakeListed(placement.gpus, *placement.file, jobs[i].ranks);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!jobs[i].placement.file)
      gpusOfJob[i] = pool.TakeFirstFree(jobs[i].placement, jobs[i].ranks);
  }
  return gpusOfJob;
}

}  // namespace railyard
