#include "tools/study/case-recipe.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "astra/simulation/flags/model-flags.h"
#include "astra/simulation/presets.h"
#include "astra/simulation/scenario-flags.h"
#include "astra/simulation/scenario-settings.h"
#include "astra/simulation/simulate.h"
#include "astra/topology/spec-reader.h"
#include "common/input-files.h"
#include "common/words.h"
#include "common/yaml/yaml-flags.h"
#include "formats/results/save-options.h"

namespace railyard {
namespace {

Flags FlagsOfCommand(const std::string& name) {
  Flags flags("railyard " + name);
  if (name == "workload") {
    flags.Add({{"-o", "--output"}, "FILE"});
    DeclareModelFlags(flags);
  } else {
    DeclareScenarioFlags(name, flags);
    DeclareSaveFlags(name, flags);
  }
  return flags;
}

class RecipeWriter {
 public:
  RecipeWriter(const Study& study, const YamlValue& inputs)
      : m_study(study), m_inputs(inputs), m_simulation{study.command, "--output=."} {}

  CaseRecipe Write() && {
    if (const YamlValue* topology = m_inputs.Find("topology")) AddTopology(*topology);
    if (const YamlValue* workloads = m_inputs.Find("workload")) {
      if (m_study.command != "run") {
        workloads->Fail(m_study.command + " takes no workload, expected command: run");
      }
      for (const YamlValue& workload : workloads->OneOrMore()) AddWorkload(workload);
    }
    if (const YamlValue* confs = m_inputs.Find("conf")) {
      for (const YamlValue& conf : confs->OneOrMore()) {
        m_simulation.push_back("-c=" + InputPath(conf, PresetKindFor("--conf")));
      }
    }
    AddFlags(m_inputs.MembersOf("flags"), m_simulation);
    AddSettings(m_inputs.MembersOf("set"));
    m_recipe.commands.push_back(m_simulation);
    for (const auto& [name, contents] : m_recipe.files) m_facts += contents;
    for (const auto& command : m_recipe.commands)
      m_facts += fmt::format("{}\n", fmt::join(command, "\t"));
    m_recipe.fingerprint = fmt::format("{:016x}", std::hash<std::string>()(m_facts));
    return std::move(m_recipe);
  }

 private:
  /// Cases run in folders of their own, so they get absolute paths.
  std::string InputPath(const YamlValue& value, const PresetKind* presets = nullptr) {
    const std::filesystem::path path =
        (m_study.folder / FindPreset(presets, value.Text(), m_study.folder)).lexically_normal();
    std::error_code error;
    const auto changed = std::filesystem::last_write_time(path, error);
    if (error) value.Fail(fmt::format("cannot read {}: {}", path.string(), error.message()));
    InputFiles::Note(path);
    m_facts += fmt::format("{}\n", changed.time_since_epoch().count());
    return path.string();
  }

  /// Any value may be a path, but a plain word is one only where a file is expected.
  std::string TextOrPath(const YamlValue& value, bool expectsFile) {
    const std::string& text = value.Text();
    std::error_code unknown;
    const bool mayBePath = expectsFile || text.find_first_of("./") != std::string::npos;
    const bool isPath =
        mayBePath && !text.empty() && std::filesystem::exists(m_study.folder / text, unknown);
    return isPath ? InputPath(value) : text;
  }

  void AddTopology(const YamlValue& topology) {
    if (topology.Is(YamlValue::Kind::Text)) {
      m_simulation.push_back("-n=" + InputPath(topology, PresetKindFor("--topology")));
      return;
    }
    ReadFabricSpec(topology);
    m_recipe.files["fabric.yaml"] = topology.Format();
    m_recipe.inputNames.emplace_back("fabric.yaml");
    m_simulation.emplace_back("-n=fabric.yaml");
  }

  void AddWorkload(const YamlValue& workload) {
    if (workload.Is(YamlValue::Kind::Text)) {
      m_simulation.push_back("-w=" + InputPath(workload, PresetKindFor("--workload")));
      return;
    }
    const std::size_t earlier = m_recipe.commands.size();
    const std::string name = earlier == 0 ? "workload.txt" : fmt::format("workload{}.txt", earlier);
    std::vector<std::string> command = {"workload", "--output=" + name};
    AddFlags(workload.Members(), command);
    m_recipe.commands.push_back(std::move(command));
    m_recipe.inputNames.push_back(name);
    m_simulation.push_back("-w=" + name);
  }

  void AddFlags(const std::vector<YamlValue>& members, std::vector<std::string>& command) {
    const Flags line = FlagsOfCommand(command.front());
    for (const YamlValue& member : members) {
      const Flag& flag = FlagOfKey(line, member);
      const std::string& spelling = flag.spellings.front();
      if (spelling == "-o" || spelling == "--seed") {
        member.Fail(fmt::format("the study sets {} for each case, expected {}", spelling,
                                spelling == "-o" ? "no such flag" : "the key seeds"));
      }
      if (flag.valueName.empty()) {
        if (member.Word().Flag(member.Key())) command.push_back(spelling);
        continue;
      }
      if (!flag.isRepeatable) {
        if (member.OneOrMore().size() > 1) {
          member.Fail(fmt::format(
              "{} is a list, expected one value; to try each, put it under grid", member.Key()));
        }
        // Of two spellings of a flag, the later counts, as it is an axis's.
        std::erase_if(command,
                      [&](const std::string& word) { return word.starts_with(spelling + "="); });
      }
      for (const YamlValue& value : member.OneOrMore()) command.push_back(FlagWith(flag, value));
    }
  }

  std::string FlagWith(const Flag& flag, const YamlValue& value) {
    const std::string& spelling = flag.spellings.front();
    if (spelling == "--backend" && EqualsIgnoringCase(value.Text(), "mpi")) {
      value.Fail("a case is one process, expected a back end other than mpi");
    }
    if (spelling == "--plugin") m_hasPlugins = true;
    return spelling + "=" + TextOrPath(value, flag.valueName.find("FILE") != std::string::npos);
  }

  /// Of two spellings of a key, the later counts, as it is an axis's.
  void AddSettings(const std::vector<YamlValue>& members) {
    Settings known;
    DeclareEveryKey(known);
    NamedTexts values;
    for (const YamlValue& member : members) {
      const std::string key = ToUpper(member.Key());
      // A plugin brings keys of its own, which only its case knows.
      if (!m_hasPlugins)
        known.Set(key, member.Text(), Settings::Origin::CommandLine, member.Where());
      values[key] = key.ends_with("_FILE") ? TextOrPath(member, true) : member.Text();
    }
    for (const auto& [key, value] : values)
      m_simulation.push_back(fmt::format("--set={}={}", key, value));
  }

  const Study& m_study;
  const YamlValue& m_inputs;
  CaseRecipe m_recipe;
  std::vector<std::string> m_simulation;
  std::string m_facts{Version()};
  bool m_hasPlugins = false;
};

}  // namespace

CaseRecipe WriteRecipe(const Study& study, const StudyPoint& point) {
  return RecipeWriter(study, point.inputs).Write();
}

}  // namespace railyard
