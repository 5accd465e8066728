#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "astra/workload/bench/bench-spec.h"
#include "astra/workload/graph/task-graph.h"
#include "common/log.h"

namespace railyard {

enum class BenchPattern : std::uint8_t {
  Collective,
  Ping,      ///< one message
  PingPong,  ///< a message and its reply
  OneWay,    ///< a window of messages at once
  TwoWay,    ///< a window each way at once
};

/// One measurement of a benchmark.
struct BenchCase {
  std::string_view name;
  BenchPattern pattern = BenchPattern::Collective;
  DataType dataType;
  /// These two as PARAM prints them.
  std::uint64_t bytes = 0;
  std::uint64_t elementsPerRank = 0;
  /// What is repeated, at its size on the wire. Its row is the number of the case.
  Operation operation;
  /// As in BenchCollective.
  bool sendsToNext = false;
};

struct BenchCases {
  /// The first is all the ranks in one group.
  std::vector<GroupSet> groupSets;
  /// By data type, collective and size.
  std::vector<BenchCase> cases;
};

BenchCases ListBenchCases(const BenchSpec& spec, Log& log);

}  // namespace railyard
