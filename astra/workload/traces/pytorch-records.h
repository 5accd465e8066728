#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "astra/workload/traces/json-value.h"
#include "astra/workload/traces/rank-trace.h"

// What the formats that come from PyTorch have in common.

namespace railyard {

inline constexpr std::string_view kCommunicationRecordName = "record_param_comms";
inline constexpr std::string_view kGroupListRecordName = "## process_group:init ##";

/// Sets an entry's element type. Throws InputError for an unknown one.
void ReadElementType(const JsonValue& type, TraceEntry& entry, TraceBuilder& builder);

/// Defines the groups in a list of objects with pg_name, ranks and a size.
void ReadGroupList(const JsonValue& list, RankTrace& trace, TraceBuilder& builder);

/// Gives a group its size, and its members if `first` and `stride` describe them.
void ReadStridedGroup(std::uint32_t group, const JsonValue& size, const JsonValue& first,
                      const JsonValue& stride, RankTrace& trace, TraceBuilder& builder);

/// The groups of other libraries' collectives, for which PyTorch names none.
class LibraryGroups {
 public:
  /// The trace has its rank, its size and all of PyTorch's groups.
  LibraryGroups(RankTrace& trace, TraceBuilder& builder);

  /// That of `ranks` GPUs, or of any number for 0. Nothing if the trace leaves it in doubt.
  std::optional<std::uint32_t> Find(std::string_view library, std::uint32_t ranks);

 private:
  std::vector<std::uint64_t> MembersOf(std::uint32_t ranks) const;

  RankTrace& m_trace;
  TraceBuilder& m_builder;
  /// The members of the groups that hold this rank and another.
  std::set<std::vector<std::uint64_t>> m_own;
  bool m_listsGroups = false;
  std::map<std::pair<std::string, std::uint32_t>, std::optional<std::uint32_t>> m_found;
};

}  // namespace railyard
