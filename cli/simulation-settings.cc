#include "cli/simulation-settings.h"

#include <set>
#include <string>
#include <string_view>
#include <unistd.h>

#include "astra/simulation/settings/hardware-settings.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/settings/network-presets.h"
#include "astra/simulation/settings/plugins.h"
#include "cli/monitor-plan.h"
#include "common/input-files.h"
#include "common/text-reader.h"
#include "common/words.h"
#include "formats/results/capped-file.h"

namespace railyard {
namespace {

constexpr const char* kLogLevelKey = "AS_LOG_LEVEL";

LogLevel ReadLogLevel(Settings& settings) {
  return settings.Read(kLogLevelKey, [](Fields& value) {
    constexpr std::string_view kWhat = "the log level";
    const std::size_t level = ParseNumber(value.Peek())
                                  ? value.Count(kWhat, 0, static_cast<int>(LogLevel::Error))
                                  : value.Choice(kWhat, {"DEBUG", "INFO", "WARNING", "ERROR"});
    return static_cast<LogLevel>(level);
  });
}

/// Gives the warnings for variables that are not keys.
std::vector<std::string> ReadEnvironment(Settings& settings) {
  std::vector<std::string> warnings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::size_t equals = variable.find('=');
    if (!variable.starts_with("AS_") || equals >= variable.size() - 1) continue;
    try {
      settings.Set(variable.substr(0, equals), variable.substr(equals + 1),
                   Settings::Origin::Environment, {"environment"});
    } catch (const InputError& unknownKey) {
      // The variable may be meant for another program, so it does not stop the run.
      warnings.push_back(std::string(unknownKey.what()) + " is ignored");
    }
  }
  return warnings;
}

void AssignAll(const std::vector<std::string>& assignments, Settings& settings, Log& log) {
  std::set<std::string> keys;
  for (const std::string& assignment : assignments) {
    settings.Assign(assignment);
    const std::string key = ToUpper(assignment.substr(0, assignment.find('=')));
    if (!keys.insert(key).second)
      log.Warn("--set gives " + key + " more than once; the last counts");
  }
}

void ChooseModel(const SimulationOptions& options, Settings& settings) {
  const std::string model =
      options.model == kRdmaModel && HasPeersConf(settings) ? kHpccModel : options.model;
  settings.Set(kModelKey, model, Settings::Origin::Preset);
  // A run's own settings can be given to it again.
  if (settings.Text(kModelKey) != model) {
    throw InputError(settings.WhereSet(kModelKey),
                     "MODEL cannot be set as a key, expected --model");
  }
  if (options.roundsAsSimai) settings.Set("SERIALISATION_ROUNDING", "ns", Settings::Origin::Preset);
}

}  // namespace

void DeclareProgramKeys(Settings& settings) {
  settings.Declare({kTopologyFileKey, "", "the topology file, if -n is not given"});
  settings.Declare({kFlowFileKey, "", "the flow file of 'railyard flows', if -f is not given"});
  settings.Declare({kFctFileKey, "",
                    "the log of finished flows; without it, only 'flows' and SimAI_simulator write "
                    "one, as fct.txt"});
  settings.Declare({kPfcFileKey, "", "the file of PFC frames; pfc.txt among the results"});
  settings.Declare({kLineLimitKey, "1000000", "the most lines in a file that grows with the run"});
  settings.Declare({kLogLevelKey, "WARNING", "DEBUG, INFO, WARNING or ERROR, or 0 to 3"});
  DeclareMonitorKeys(settings);
  DeclareModelKeys(settings);
  DeclareTimelineKey(settings);
}

Settings LoadSettings(const SimulationOptions& options, KeyDeclarer declareFrontEndKeys, Log& log) {
  LoadPlugins(options.pluginPaths);
  for (const std::string& path : options.pluginPaths) InputFiles::Note(path);
  Settings settings;
  DeclareProgramKeys(settings);
  DeclareBackendKeys(settings);
  declareFrontEndKeys(settings);

  // The stronger origins come first, so that their log level applies to the conf's warnings.
  AssignAll(options.assignments, settings, log);
  if (!options.logLevel.empty()) {
    settings.Set(kLogLevelKey, options.logLevel, Settings::Origin::CommandLine, {"--log"});
  }
  if (!options.hardware.empty()) {
    settings.Set(kHardwareKey, options.hardware, Settings::Origin::CommandLine, {"--hardware"});
  }
  if (options.timeline) settings.Set(kTimelineRanksKey, "64", Settings::Origin::Preset);
  const std::vector<std::string> warnings =
      options.readsEnvironment ? ReadEnvironment(settings) : std::vector<std::string>();
  log.SetLevel(ReadLogLevel(settings));
  for (const std::string& warning : warnings) log.Warn(warning);

  for (const std::string& path : options.confPaths) {
    TextReader reader(path);
    if (!TextReader(reader).NextLine()) log.Warn(Location{path}.Say("the file sets no key"));
    settings.ReadConf(reader, log);
    log.SetLevel(ReadLogLevel(settings));
  }
  if (settings.GivenByUser(kTimelineRanksKey) && !options.timeline) {
    throw InputError(settings.WhereSet(kTimelineRanksKey), "TIMELINE_RANKS needs --timeline");
  }
  ChooseModel(options, settings);
  return settings;
}

}  // namespace railyard
