#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <string>
#include <vector>

#include "astra/workload/graph/group-set.h"
#include "astra/workload/traces/trace-set.h"

namespace railyard {

/// An entry as one rank replays it.
struct RankEntry {
  const RankTrace* trace = nullptr;
  const TraceEntry* entry = nullptr;
  std::uint32_t rank = 0;

  /// For people: "all_reduce of 1024 bytes (rank0.json:7)".
  std::string Describe() const;
};

/// One collective of a group, or one message, on which its ranks agree.
struct MatchedOperation {
  /// That of the lowest rank.
  RankEntry first;
  std::uint32_t group = 0;
  /// These two are as in Operation.
  std::uint64_t bytes = 0;
  std::vector<std::uint64_t> shares;
  /// The longest that any rank recorded.
  Picoseconds measured = kNotRecorded;
};

/// What a rank does with each entry of its trace.
struct RankPart {
  static constexpr std::uint32_t kLocal = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::uint32_t kNotMine = kLocal - 1;

  const RankTrace* trace = nullptr;
  /// An index among the matched operations, or one of the above.
  std::vector<std::uint32_t> operations;

  bool operator==(const RankPart& other) const = default;
};

struct MatchedTraces {
  std::vector<GroupSet> groups;
  std::deque<MatchedOperation> operations;
  /// Neighbouring ranks that do the same have the same part.
  std::vector<RankPart> parts;
  /// kNoRank for a rank that has no trace.
  std::vector<std::uint32_t> partOfRank;
};

/// Pairs the nth collective of each member of a group, and the nth send with the nth receive.
/// Throws InputError, naming the ranks and operations, where ranks that have a trace disagree.
/// `set` must outlive the result.
MatchedTraces MatchTraces(const TraceSet& set, std::uint32_t ranks);

}  // namespace railyard
