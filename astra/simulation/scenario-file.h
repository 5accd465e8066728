#pragma once

#include <cstdint>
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
/// folder, and names each input with its checksum.
std::string FormatScenarioFile(std::string_view command, Flags flags,
                               const ScenarioSources& sources, const std::filesystem::path& folder);

/// A command and its flags, as a YAML map.
class ScenarioFile {
 public:
  /// Whether "KEY=VALUE" says where an output goes.
  static bool NamesOutput(std::string_view assignment);

  /// Reads the file, but not yet its flags.
  explicit ScenarioFile(const std::filesystem::path& path);

  /// One of kScenarioCommands, or "analytical".
  const std::string& Command() const { return m_command; }
  /// Whether a run wrote it. The outputs that its keys name are then that run's.
  bool IsOfRun() const { return m_root.Find("inputs") != nullptr; }

  /// Gives `flags` the file's values, but keeps those that it has. Keys are kept one by one.
  void Fill(Flags& flags) const;
  /// Warns of each input that has changed since, and of another version of railyard.
  void WarnOfChanges(Log& log) const;

 private:
  /// A relative path starts at the file's folder, or else is a bundled file's.
  std::string Located(const std::string& word) const;
  std::string Located(const Flag& flag, const Fields& value) const;

  YamlValue m_root;
  /// Empty for the working folder, so that messages name its files as the scenario does.
  std::filesystem::path m_folder;
  std::string m_command;
};

/// The scenario of a file, with its warnings.
Scenario LoadScenario(const std::filesystem::path& path, Log& log);

}  // namespace railyard
