#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "astra/simulation/scenario.h"
#include "common/flags.h"
#include "common/log.h"
#include "common/yaml/yaml-value.h"

namespace railyard {

inline constexpr const char* kScenarioFileName = "scenario.yaml";

/// What a run read.
struct ScenarioSources {
  std::set<std::filesystem::path> inputs;
  /// Every key that took effect.
  std::map<std::string, std::string> settings;
};

/// The text of a scenario file that is to be in `folder`. It repeats `command` from any working
/// folder, writes over none of this run's files, and names each input with its checksum.
std::string FormatScenarioFile(std::string_view command, Flags flags,
                               const ScenarioSources& sources, const std::filesystem::path& folder);

/// A command and its flags, as a YAML map.
class ScenarioFile {
 public:
  /// Reads the file, or the one in a result folder, but not yet its flags.
  explicit ScenarioFile(const std::filesystem::path& fileOrFolder);
  static std::filesystem::path PathOf(const std::filesystem::path& fileOrFolder);

  /// One of kScenarioCommands, or "analytical".
  const std::string& Command() const { return m_command; }

  /// Gives `flags` the file's values, but keeps those that it has. Keys are kept one by one. The
  /// result is for Scenario::earlier.
  EarlierRun Fill(Flags& flags) const;
  /// Fills them, and reads the scenario that they then give.
  Scenario Read(Flags& flags) const;

  /// Calls `work`, and blames the file for an InputError that has no place of its own.
  template <typename Work>
  auto Blame(Work work) const {
    try {
      return work();
    } catch (const InputError& error) {
      if (!error.Where().source.empty()) throw;
      throw InputError({m_root.Where().source}, error.Cause());
    }
  }

 private:
  EarlierRun ReadEarlierRun() const;

  YamlValue m_root;
  std::filesystem::path m_folder;
  std::string m_command;
};

/// Warns of another version of railyard, and of each of a run's `inputs` that is not as it was.
void WarnOfChanges(const EarlierRun& earlier, const std::set<std::filesystem::path>& inputs,
                   Log& log);

/// The scenario of a file or a result folder.
Scenario LoadScenario(const std::filesystem::path& fileOrFolder);

}  // namespace railyard
