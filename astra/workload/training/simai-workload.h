#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "astra/workload/training/simai-policy.h"
#include "common/collective-kind.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text-reader.h"
#include "common/units.h"

namespace railyard {

/// What follows a collective's name to select its group. SimAI knows the first three.
enum class GroupSuffix : std::uint8_t { None, Ep, DpEp, Cp, Dp };

/// Three columns of a row.
struct SimaiStep {
  Picoseconds compute = 0;
  std::optional<CollectiveKind> collective;
  GroupSuffix suffix = GroupSuffix::None;
  std::uint64_t bytes = 0;
};

struct SimaiRow {
  std::string name;
  std::size_t line = 0;
  ByPhase<SimaiStep> steps;
  /// Added after each of the row's collectives that runs.
  Picoseconds updateDelay = 0;
  /// The workload's policy, or the row's own under HYBRID_CUSTOMIZED.
  SimaiPolicy policy;
};

/// A SimAI workload file as it is written. docs/training.md describes the format.
struct SimaiWorkload {
  Location header;
  SimaiPolicy policy;
  std::optional<std::uint32_t> tp;
  std::uint32_t ep = 1;
  std::uint32_t pp = 1;
  std::uint32_t vpp = 1;
  std::uint32_t ga = 1;
  std::optional<std::uint32_t> allGpus;
  std::uint64_t ppBytes = 0;
  // These three hold row numbers, counted from 0.
  std::set<std::uint32_t> checkpoints;
  std::set<std::uint32_t> checkpointInitiates;
  std::uint32_t dlrmLastBottomLayer = 0;
  std::vector<SimaiRow> rows;
  /// The size of a context-parallel group, which is part of a data-parallel one.
  std::uint32_t cp = 1;
  /// No gradients pass between the stages of its pipeline.
  bool isInference = false;

  Location Where(const SimaiRow& row) const { return {header.source, row.line}; }
};

/// Throws InputError for a file that cannot be run.
SimaiWorkload ReadSimaiWorkload(TextReader& reader, Log& log);

/// In AICB's layout, which has no checkpoints, DLRM key or 13th column.
std::string FormatSimaiWorkload(const SimaiWorkload& workload);

}  // namespace railyard
