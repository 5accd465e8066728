#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "astra/workload/graph/task-graph.h"
#include "astra/workload/traces/trace-operations.h"
#include "common/error.h"
#include "common/units.h"

namespace railyard {

// Beyond these, a number in a trace is taken for a mistake.
inline constexpr std::uint32_t kMostTraceRanks = 1U << 20;
inline constexpr std::uint64_t kLargestTraceMessageBytes = std::uint64_t{1} << 40;
inline constexpr Picoseconds kLongestTraceEntry = 86'400 * kSecond;

inline constexpr std::uint32_t kNoRank = std::numeric_limits<std::uint32_t>::max();
/// Of a size, time or request that the trace does not record.
inline constexpr std::int64_t kNotRecorded = -1;

/// A share of a split that the profiler left out, until CompleteSplits has run.
inline constexpr std::uint64_t kCutShare = std::numeric_limits<std::uint64_t>::max();

/// A stretch of RankTrace::lists.
struct ListRange {
  std::uint32_t begin = 0;
  std::uint32_t size = 0;
};

/// When the entry after a communication starts, in a trace without dependencies.
enum class Completion : std::uint8_t {
  AsReplayed,   ///< at its end in a blocking replay, and else at once
  Synchronous,  ///< always at its end
  Posted,       ///< at once, even in a blocking replay
  Batched,      ///< the same, and the next Batch entry stands for it
};

struct TraceEntry {
  const TraceOperation* operation = &kNoOperation;
  /// The line of a JSON file, or the record of a binary one.
  std::uint32_t position = 0;
  /// An offset in RankTrace::texts.
  std::uint32_t label = 0;
  /// Likewise: the type of a communication's elements, the kind of a PARAM compute entry, or whose
  /// communication is not simulated.
  std::uint32_t type = 0;
  /// Among RankTrace::groups.
  std::uint32_t group = 0;
  /// The root, as a place in the group.
  std::uint32_t root = 0;
  /// The global rank that a send goes to or a receive comes from.
  std::uint32_t peer = kNoRank;
  /// The one rank that this entry is for, where a file serves several.
  std::uint32_t owner = kNoRank;
  std::uint8_t elementBytes = 1;
  Completion completion = Completion::AsReplayed;
  Processor processor = Processor::Unlimited;
  /// Communication that cannot be sent. It takes its duration if its operation is compute.
  bool isUnsimulated : 1 = false;
  /// Its splits were cut short, and count rows of a width that the trace does not give.
  bool splitsCountRows : 1 = false;

  std::int64_t inBytes = 0;
  std::int64_t outBytes = 0;
  /// The bytes to and from each member of an all-to-all; empty if they are even.
  ListRange inSplit;
  ListRange outSplit;

  /// What a wait names it by; or, in a trace with dependencies, the tag of a send or receive.
  std::int64_t request = kNotRecorded;
  /// When it was issued.
  std::int64_t startNs = kNotRecorded;
  /// How long compute lasts, or how long a communication was measured to last.
  Picoseconds duration = kNotRecorded;
  /// Earlier entries, and the idle time between the end of the last of them and this one.
  ListRange dependencies;
  Picoseconds delay = 0;
};

/// A process group as one rank's trace knows it.
struct TraceGroup {
  std::string name;
  /// Global ranks, by place; empty for all ranks, or if they are not recorded.
  std::vector<std::uint32_t> members;
  /// 0 if it is not recorded.
  std::uint32_t size = 0;
  /// Without members, it cannot be taken for all ranks.
  bool needsMembers = false;

  std::uint32_t RankAt(std::uint32_t place) const {
    return place < members.size() ? members[place] : place;
  }
};

/// What one file records, whichever format it is in.
struct RankTrace {
  std::string source;
  std::string_view format;
  std::optional<std::uint32_t> rank;
  /// 0 if it is not recorded.
  std::uint32_t worldSize = 0;
  /// The entries wait for their dependencies. Otherwise each is issued after the one before.
  bool hasDependencies = false;
  /// The file names every rank as it is, and does not speak as one of them.
  bool servesAllRanks = false;
  bool positionsAreRecords = false;
  /// Some compute is timed by the GPU's speed.
  bool hasModelledCompute = false;

  std::deque<TraceEntry> entries;
  /// The first is the default group, of all ranks.
  std::vector<TraceGroup> groups = {{.name = "world"}};
  std::vector<std::uint64_t> lists;
  /// Each ends with a NUL, and the first is empty.
  std::string texts = std::string(1, '\0');

  std::string_view Text(std::uint32_t offset) const { return texts.c_str() + offset; }
  std::span<const std::uint64_t> List(ListRange range) const {
    return std::span(lists).subspan(range.begin, range.size);
  }
  ListRange AddList(std::span<const std::uint64_t> values);
  Location Where(const TraceEntry& entry) const;
};

/// Fills a trace, keeping each group and each common text once.
class TraceBuilder {
 public:
  explicit TraceBuilder(RankTrace& trace) : m_trace(trace) {}

  std::uint32_t Text(std::string_view text);
  /// Marks an entry as communication of `source` that cannot be sent.
  void SetUnsimulated(TraceEntry& entry, std::string_view source);
  /// The default group for an empty name.
  std::uint32_t Group(std::string_view name);
  /// Does nothing if the group has members already. Throws InputError if one is there twice.
  void SetMembers(std::uint32_t group, const std::vector<std::uint64_t>& ranks,
                  const Location& where);
  /// From counts of elements. Throws InputError for an absurd size.
  std::int64_t Bytes(const TraceEntry& entry, std::uint64_t elements) const;
  /// The bytes of each part of a tensor of `totalBytes`. PyTorch splits along the first dimension,
  /// so `rows` counts elements only if there is no other.
  ListRange Split(const TraceEntry& entry, std::vector<std::uint64_t> rows,
                  std::int64_t totalBytes);

 private:
  RankTrace& m_trace;
  std::unordered_map<std::string, std::uint32_t> m_texts = {{"", 0}};
  std::unordered_map<std::string, std::uint32_t> m_groups = {{"", 0}};
  std::size_t m_members = 0;
};

}  // namespace railyard
