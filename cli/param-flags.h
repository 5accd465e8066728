#pragma once

#include <string>
#include <vector>

#include "astra/workload/graph/quantisation.h"
#include "cli/shell/command-line.h"
#include "cli/simulation-options.h"
#include "common/data-type.h"

namespace railyard {

/// What PARAM's benchmark and its trace replay are both told.
struct ParamOptions {
  SimulationOptions simulation;
  bool blocking = true;
  bool checkResults = false;
  /// At least one.
  std::vector<DataType> dataTypes = {DataType()};
  Quantisation quantisation;
  /// The flags that were given and mean nothing here, with their values.
  std::vector<std::string> idleFlags;
};

/// The flags of every simulation, and those that PARAM's two programs share.
void DeclareParamFlags(CommandLine& line);
ParamOptions ReadParamFlags(const CommandLine& line);

/// Declares a flag of PARAM's that means nothing here. ReadParamFlags finds it if it is given.
void DeclareIdleFlag(CommandLine& line, std::vector<std::string> spellings,
                     std::string valueName = "");
/// Says in one line which flags have no effect, if any.
void NoteIdleFlags(const ParamOptions& options);
/// Warns if mpirun has started several processes for a back end that needs only one.
void WarnOfRepeatedSimulation(const ParamOptions& options, Log& log);

}  // namespace railyard
