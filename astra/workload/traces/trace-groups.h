#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "astra/workload/graph/group-set.h"
#include "astra/workload/traces/trace-set.h"

namespace railyard {

/// The process groups of a replay, each once however many traces describe it.
class TraceGroups {
 public:
  TraceGroups(const TraceSet& set, std::uint32_t ranks);

  /// The group of a collective as `rank` runs it; nothing if that rank is no member. Throws
  /// InputError if the members are unknown or are not all among the ranks.
  std::optional<Membership> Find(const RankTrace& trace, const TraceEntry& entry,
                                 std::uint32_t rank);
  /// The group of a message, whose first member sends.
  std::uint32_t Pair(std::uint32_t sender, std::uint32_t receiver);

  /// One group in each.
  const std::vector<GroupSet>& Sets() const { return m_sets; }

 private:
  struct Described {
    /// Where one rank's trace stands for all, its group is one of several of the same shape.
    std::optional<GroupSet> tiling;
    std::map<std::uint32_t, std::uint32_t> groupOfTile;
    std::map<std::uint32_t, std::uint32_t> placeOfRank;
  };

  Described Describe(const RankTrace& trace, const TraceEntry& entry);
  std::optional<GroupSet> Tile(const TraceGroup& group) const;
  /// No members stands for all ranks.
  std::uint32_t Intern(const std::string& name, std::vector<std::uint32_t> members);

  bool m_shared;
  std::uint32_t m_recordedRanks;
  std::uint32_t m_ranks;
  /// The groups of the trace that was last asked about.
  const RankTrace* m_trace = nullptr;
  std::vector<std::optional<Described>> m_described;
  std::map<std::pair<std::string, std::vector<std::uint32_t>>, std::uint32_t> m_known;
  std::vector<GroupSet> m_sets;
};

}  // namespace railyard
