#include "cli/param-flags.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "cli/flags/flag-values.h"
#include "cli/shell/console.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::string_view kIdleHelp = "accepted, with no effect";

/// The libraries that PARAM can drive, other than MPI, which is a back end here too.
constexpr auto kParamLibraries = std::to_array<std::string_view>(
    {"nccl", "gloo", "ucc", "xla", "mccl", "ncclx", "rccl", "rcclx"});

std::uint32_t ReadOneOf(Fields value, std::string_view what,
                        const std::vector<std::string>& numbers) {
  return static_cast<std::uint32_t>(std::stoul(numbers[value.Choice(what, numbers)]));
}

/// What PARAM refuses is refused here too, though the values then go unused.
void CheckIdleValues(const CommandLine& line) {
  if (auto port = line.Value("--master-port")) port->Count("the port", 0, 65'535);
  if (auto cores = line.Value("--num-tpu-cores")) cores->Choice("the number of cores", {"1", "8"});
  if (auto stack = line.Value("--nw-stack")) {
    stack->Choice("the stack", {"pytorch-dist", "pytorch-xla-tpu", "pytorch-torchcomms"});
  }
  if (auto device = line.Value("--device")) {
    const bool isCpu = device->Choice("the device", {"cpu", "cuda", "rocm", "tpu"}) == 0;
    if (isCpu && EqualsIgnoringCase(line.Text("--backend"), "nccl")) {
      device->Fail("--backend nccl does not run on cpu, expected cuda or rocm");
    }
  }
}

std::vector<std::string> FindIdleFlags(const CommandLine& line) {
  std::vector<std::string> given;
  for (const CommandLine::Flag& flag : line.Flags()) {
    const std::optional<Fields> value = line.Value(flag.spellings.front());
    if (flag.help != kIdleHelp || !value) continue;
    const std::string& spelling = value->Where().source;
    given.push_back(value->AtEnd() ? spelling : fmt::format("{} {}", spelling, value->Peek()));
  }
  return given;
}

/// How many processes Open MPI's mpirun has started; empty outside it.
std::string_view MpirunProcesses() {
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  return count == nullptr ? "" : count;
}

/// Takes out of `line` the values that only PARAM knows, and reads the rest.
SimulationOptions ReadInOurWords(CommandLine line, std::vector<std::string>& idleFlags) {
  const std::string backend = ToLower(line.Text("--backend"));
  if (std::find(kParamLibraries.begin(), kParamLibraries.end(), backend) != kParamLibraries.end()) {
    line.Forget("--backend");
    if (backend != "nccl") idleFlags.push_back("--backend " + backend);
  }
  SimulationOptions options = ReadSimulationFlags(line);
  // PARAM's own command lines name no topology, and mean the real network.
  if (!MpirunProcesses().empty() && !line.Has("--backend") && !line.Has("-n") && !line.Has("-c")) {
    options.backend = ReadBackend(Fields::Of("mpi", {}));
  }
  if (line.Has("--log-level")) options.logLevel = line.Text("--log-level");
  if (EqualsIgnoringCase(options.logLevel, "CRITICAL")) options.logLevel = "ERROR";
  return options;
}

Quantisation ReadQuantisation(const CommandLine& line, std::vector<std::string>& idleFlags) {
  Quantisation quantisation;
  if (auto bits = line.Value("--bitwidth")) {
    quantisation.bits = ReadOneOf(*bits, "the bit width", {"2", "4", "8", "16", "32"});
  }
  if (auto row = line.Value("--quant-a2a-embedding-dim")) {
    quantisation.rowElements = ReadOneOf(*row, "the dimension", {"32", "64", "128", "256"});
  }
  if (auto threshold = line.Value("--quant-threshold")) {
    quantisation.thresholdElements = threshold->Count("the number of elements");
  }
  for (const char* flag : {"--quant-a2a-embedding-dim", "--quant-threshold"}) {
    if (line.Has(flag) && !quantisation.IsOn()) {
      idleFlags.push_back(fmt::format("{} at 32 bits", flag));
    }
  }
  return quantisation;
}

}  // namespace

void DeclareParamFlags(CommandLine& line) {
  DeclareSimulationFlags(line);
  line.Add({{"--log-level"}, "LEVEL", "the same as --log"});
  line.Add({{"--z", "--blocking"}, "0|1", "1 (the default): a barrier before each collective"});
  line.Add({{"--c"}, "0|1", "1 checks every rank's result (default 0)"});
  line.Add({{"--data-type", "--data-types", "--dtype"},
            "TYPE",
            "of the elements, such as bfloat16 (default float32)"});
  line.Add({{"--bitwidth"}, "BITS", "quantises float32 to 2, 4, 8 or 16 bits (default 32)"});
  line.Add({{"--quant-a2a-embedding-dim"},
            "N",
            "the elements that share a scale and bias: 32 (the default), 64, 128 or 256"});
  line.Add({{"--quant-threshold"},
            "N",
            "an all_to_allv of fewer elements is not quantised (default 0 in bench, 33554432 in "
            "replay)"});
  DeclareIdleFlag(line, {"--nw-stack"}, "NAME");
  DeclareIdleFlag(line, {"--device"}, "NAME");
  DeclareIdleFlag(line, {"--master-ip"}, "ADDRESS");
  DeclareIdleFlag(line, {"--master-port"}, "PORT");
  DeclareIdleFlag(line, {"--num-tpu-cores"}, "N");
  DeclareIdleFlag(line, {"--init-method", "--pg-init-method"}, "URL");
  DeclareIdleFlag(line, {"--use-perf-logger", "--use-custom-perf-logger"}, "NAME");
  DeclareIdleFlag(line, {"--ibv-devices"}, "LIST");
  DeclareIdleFlag(line, {"--use-ext-dist", "--use-ext-pg"});
  for (const char* flag :
       {"--use-nvshmem", "--enable-local-report", "--enable-profiler", "--init-only",
        "--eager-init", "--enable-torch-nccl-timing", "--init-device"}) {
    DeclareIdleFlag(line, {flag});
  }
}

ParamOptions ReadParamFlags(const CommandLine& line) {
  CheckIdleValues(line);
  ParamOptions options{.idleFlags = FindIdleFlags(line)};
  options.simulation = ReadInOurWords(line, options.idleFlags);
  if (auto blocking = line.Value("--z")) options.blocking = blocking->Flag("the value");
  if (auto check = line.Value("--c")) options.checkResults = check->Flag("the value");
  if (const auto value = line.Value("--data-type")) {
    Fields names = ItemsOf(*value);
    options.dataTypes.clear();
    do {
      options.dataTypes.push_back(ReadDataType(names, "the data type"));
    } while (!names.AtEnd());
  }
  options.quantisation = ReadQuantisation(line, options.idleFlags);
  return options;
}

void DeclareIdleFlag(CommandLine& line, std::vector<std::string> spellings, std::string valueName) {
  line.Add({std::move(spellings), std::move(valueName), std::string(kIdleHelp)});
}

void NoteIdleFlags(const ParamOptions& options) {
  if (options.idleFlags.empty()) return;
  Console(options.simulation.quiet).Note(DescribeIdleFlags(options.idleFlags, "here"));
}

void WarnOfRepeatedSimulation(const ParamOptions& options, Log& log) {
  const std::string_view processes = MpirunProcesses();
  if (options.simulation.backend.runsUnderMpirun || ParseNumber(processes).value_or(1) <= 1) return;
  log.Warn(
      fmt::format("each of mpirun's {} processes runs the whole simulation; leave out mpirun, "
                  "or give --backend mpi",
                  processes));
}

}  // namespace railyard
