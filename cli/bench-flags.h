#pragma once

#include "astra/system/network-api.h"
#include "astra/workload/bench/bench-spec.h"
#include "cli/param-flags.h"
#include "cli/shell/command-line.h"

namespace railyard {

/// The flags that say what `railyard bench` measures.
void DeclareBenchSpecFlags(CommandLine& line);
/// Throws InputError if that table is asked of a benchmark that has none.
bool WantsNcclTestsTable(const CommandLine& line);

/// Throws InputError for a benchmark that cannot run on `network`. Adds to the idle flags in
/// `options` those that this benchmark makes no use of.
BenchSpec ReadBenchSpec(const CommandLine& line, const NetworkApi& network, ParamOptions& options);

}  // namespace railyard
