#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/records/speed-ups.h"
#include "cli/backends.h"
#include "cli/shell/command-line.h"

namespace railyard {

/// What every command that simulates a network is told. A path is empty if it was not given.
struct SimulationOptions {
  std::vector<std::string> command;
  std::string topologyPath;
  /// In order: a later one's keys win.
  std::vector<std::string> confPaths;
  SpeedUps speedUps;
  /// "KEY=VALUE" each.
  std::vector<std::string> assignments;
  std::vector<std::string> pluginPaths;
  std::string logLevel;
  /// Whether the AS_* variables count.
  bool readsEnvironment = true;
  std::string model = "simai";
  /// A stock profile or a file.
  std::string hardware;
  BackendKind backend = DefaultBackend();
  ServerFlags servers;
  std::uint64_t seed = 1;
  std::string resultPath;
  bool quiet = false;
  bool monitor = false;
  bool writesReport = true;
  bool timeline = false;
  /// "A-B" each.
  std::vector<Fields> pcapLinks;
  /// Whether the conf's qlen and trace files are written without --monitor, as by the HPCC
  /// simulator.
  bool writesHpccFiles = false;
  /// Serialisation is rounded down to nanoseconds unless a key says otherwise.
  bool roundsAsSimai = false;
};

/// -n, -c and -t, which are all that SimAI's own simulator takes.
void DeclareSimaiFlags(CommandLine& line);
SimulationOptions ReadSimaiFlags(const CommandLine& line);

/// Those and the rest.
void DeclareSimulationFlags(CommandLine& line);
SimulationOptions ReadSimulationFlags(const CommandLine& line);
/// The same for plain flows, which have models of their own.
SimulationOptions ReadFlowSimulationFlags(const CommandLine& line);

}  // namespace railyard
