#include "astra/simulation/scenario-file.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "astra/simulation/checksum.h"
#include "astra/simulation/presets.h"
#include "astra/simulation/scenario-flags.h"
#include "astra/simulation/simulate.h"
#include "common/words.h"
#include "common/yaml/yaml-flags.h"

namespace railyard {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatKey = "scenario";
constexpr std::uint64_t kScenarioFormat = 1;
/// The keys that are not flags.
constexpr auto kOwnKeys =
    std::to_array<std::string_view>({kFormatKey, "railyard", "command", "inputs"});

using PathRewriter = std::function<std::string(const std::string&)>;

/// The last name is kept even if it is a link, since results are named after it.
fs::path AbsolutePath(const fs::path& path) {
  std::error_code unknown;
  const fs::path whole = fs::absolute(path, unknown);
  if (fs::is_directory(whole, unknown)) return fs::canonical(whole, unknown);
  return fs::weakly_canonical(whole.parent_path(), unknown) / whole.filename();
}

std::string ChecksumText(const fs::path& file) {
  return fmt::format("crc32-{:08x}", ChecksumOf(file).value_or(0));
}

/// A key's value may list several files.
std::string RewriteAssignment(const std::string& assignment, const PathRewriter& rewrite) {
  const std::size_t value = assignment.find('=') + 1;
  std::vector<std::string> parts = Split(assignment.substr(value), ':');
  for (std::string& part : parts) part = rewrite(part);
  return fmt::format("{}{}", assignment.substr(0, value), fmt::join(parts, ":"));
}

/// A workload's model may be a file.
std::string RewriteSpec(const std::string& text, const PathRewriter& rewrite) {
  const YamlValue spec = YamlValue::ParseInline(text, {});
  const YamlValue* model = spec.Find("model");
  if (model == nullptr || !model->Is(YamlValue::Kind::Text)) return text;
  return spec.With(YamlValue::OfText(model->Key(), rewrite(model->Text()))).FormatInline();
}

/// Writes the paths of a run's inputs so that they hold from any working folder.
class PathWriter {
 public:
  PathWriter(const ScenarioSources& sources, const fs::path& folder)
      : m_inputs(sources.inputs), m_folder(AbsolutePath(folder)) {}

  /// One that moves with the folder or with railyard's installation is relative.
  std::string Portable(const fs::path& path) const {
    const fs::path whole = AbsolutePath(path);
    const fs::path inFolder = whole.lexically_relative(m_folder);
    if (!inFolder.empty() && *inFolder.begin() != "..") return "./" + inFolder.string();
    const fs::path bundled = PathInRepository(whole);
    return bundled.empty() ? whole : bundled;
  }

  std::string IfInput(const std::string& word) const {
    std::error_code absent;
    const bool isInput = m_inputs.contains(fs::canonical(word, absent)) ||
                         m_inputs.contains(fs::canonical(fs::path(word) / "config.json", absent));
    return isInput && !word.empty() ? Portable(word) : word;
  }

  std::string ValueOf(const Flag& flag, const std::string& value) const {
    const PathRewriter ifInput = [this](const std::string& word) { return IfInput(word); };
    if (flag.IsSpelt("--set")) return RewriteAssignment(value, ifInput);
    if (!flag.TakesPath()) return value;
    if (IsInlineSpec(value)) return RewriteSpec(value, ifInput);
    return flag.valueName.starts_with("NAME") ? IfInput(value) : Portable(value);
  }

 private:
  const std::set<fs::path>& m_inputs;
  fs::path m_folder;
};

}  // namespace

std::string FormatScenarioFile(std::string_view command, Flags flags,
                               const ScenarioSources& sources, const fs::path& folder) {
  // What cannot change the result is the next machine's to choose.
  if (flags.Find("-t") != nullptr) {
    flags.Forget("-t");
    if (!flags.Has("--fast-forward")) flags.Forget("--reuse");
  }
  const PathWriter paths(sources, folder);
  for (const Flag& flag : flags.Declared()) {
    if (flag.valueName.empty()) continue;
    flags.Rewrite(flag.spellings[0],
                  [&](const std::string& value) { return paths.ValueOf(flag, value); });
  }
  std::string resolved;
  for (const auto& [key, value] : sources.settings) {
    // A conf may name a file from the working folder, which a later run need not share.
    const std::string assignment = fmt::format("{}={}", key, value);
    const std::string portable = paths.ValueOf(*flags.Find("--set"), assignment);
    const bool hasOwnFlag =
        key == "HARDWARE" && flags.Find("--hardware") && flags.Has("--hardware");
    if (portable != assignment && !hasOwnFlag) flags.Give("--set", {{portable}, {}});
    const YamlValue setting = YamlValue::OfText(key, portable.substr(key.size() + 1));
    resolved += "# " + YamlValue::OfMap("", {setting}).Format();
  }

  std::vector<YamlValue> members = {YamlValue::OfText(kFormatKey, std::to_string(kScenarioFormat)),
                                    YamlValue::OfText("railyard", std::string(Version())),
                                    YamlValue::OfText("command", std::string(command))};
  for (const YamlValue& member : MembersOfFlags(flags)) members.push_back(member);
  std::string text =
      fmt::format("# 'railyard run {}' repeats this run. Flags override its keys.\n{}inputs:{}\n",
                  kScenarioFileName, YamlValue::OfMap("", members).Format(),
                  sources.inputs.empty() ? " []" : "");
  // One at a time, as yaml-cpp searches a map for each new key.
  for (const fs::path& input : sources.inputs) {
    const YamlValue path = YamlValue::OfText("", paths.Portable(input));
    text += fmt::format("  - [{}, {}]\n", ChecksumText(input), path.FormatQuoted());
  }
  return text + "\n# Every key that took effect. To fix one, copy it under settings.\n" + resolved;
}

bool ScenarioFile::NamesOutput(std::string_view assignment) {
  const std::string key = ToUpper(assignment.substr(0, assignment.find('=')));
  return key.ends_with("_OUTPUT_FILE") || key.ends_with("_MON_FILE");
}

ScenarioFile::ScenarioFile(const fs::path& path)
    : m_root(YamlValue::Load(path)),
      m_folder(path.has_parent_path() ? AbsolutePath(path).parent_path() : "") {
  const YamlValue* format = m_root.Find(kFormatKey);
  if (format == nullptr) {
    m_root.Fail("this is no scenario, expected a line 'scenario: 1', or -w or -n before the file");
  }
  if (format->Word().Count("the format", 1) > kScenarioFormat) {
    format->Fail(fmt::format("the format is {}, expected {}; a later railyard wrote this",
                             format->Text(), kScenarioFormat));
  }
  std::vector<std::string> commands(kScenarioCommands.begin(), kScenarioCommands.end());
  commands.emplace_back("analytical");
  const YamlValue* command = m_root.Find("command");
  m_command = commands[command == nullptr ? 0 : command->Word().Choice("the command", commands)];
}

void ScenarioFile::Fill(Flags& flags) const {
  std::vector<YamlValue> members = m_root.Members();
  std::erase_if(members, [](const YamlValue& member) {
    return std::ranges::count(kOwnKeys, ToLower(member.Key())) > 0;
  });
  Flags own = flags;
  for (const Flag& flag : flags.Declared()) own.Forget(flag.spellings[0]);
  GiveFlags(members, own);

  const auto keyOf = [](const Fields& value) {
    return ToUpper(value.Peek().substr(0, value.Peek().find('=')));
  };
  std::set<std::string> overridden;
  for (const Fields& value : flags.Values("--set")) overridden.insert(keyOf(value));
  if (overridden.contains("HARDWARE") && own.Find("--hardware")) own.Forget("--hardware");
  for (const Flag& flag : own.Declared()) {
    const std::string& name = flag.spellings[0];
    const bool isKeys = flag.IsSpelt("--set");
    if (flags.Has(name) && !isKeys) continue;
    for (const Fields& value : own.Values(name)) {
      if (isKeys && overridden.contains(keyOf(value))) continue;
      flags.Give(name, value.AtEnd() ? value : Fields({Located(flag, value)}, value.Where()));
    }
  }
}

void ScenarioFile::WarnOfChanges(Log& log) const {
  if (const YamlValue* version = m_root.Find("railyard"); version && version->Text() != Version()) {
    log.Warn(version->Where().Say(fmt::format(
        "railyard {} wrote this and this is {}, so the result may differ; see CHANGELOG.md",
        Quoted(version->Text()), Version())));
  }
  for (const YamlValue& input : m_root.ItemsOf("inputs")) {
    if (input.Items().size() != 2) input.Fail("expected a checksum and a path, in brackets");
    const std::string path = Located(input.Items()[1].Text());
    if (ChecksumText(path) == input.Items()[0].Text()) continue;
    std::error_code unknown;
    log.Warn(
        input.Where().Say(fmt::format("{} {} since this run, so the result may differ", path,
                                      fs::exists(path, unknown) ? "has changed" : "has gone")));
  }
}

std::string ScenarioFile::Located(const std::string& word) const {
  std::error_code unknown;
  if (word.find_first_of("./") == std::string::npos) return word;
  if (fs::exists(m_folder / word, unknown)) return (m_folder / word).lexically_normal();
  const fs::path bundled = FindBundledFile(word);
  return bundled.empty() ? word : bundled.string();
}

std::string ScenarioFile::Located(const Flag& flag, const Fields& value) const {
  const std::string text(value.Peek());
  const PathRewriter locate = [this](const std::string& word) { return Located(word); };
  if (flag.IsSpelt("--set")) return NamesOutput(text) ? text : RewriteAssignment(text, locate);
  if (!flag.TakesPath()) return text;
  if (IsInlineSpec(text)) return RewriteSpec(text, locate);
  std::string path = Located(text);
  if (path != text || flag.valueName.starts_with("NAME")) return path;
  path = FindPreset(PresetKindFor(flag), text, m_folder);
  return path != text ? path : (m_folder / text).lexically_normal().string();
}

Scenario LoadScenario(const fs::path& path, Log& log) {
  const ScenarioFile file(path);
  if (std::ranges::count(kScenarioCommands, file.Command()) == 0) {
    throw InputError({path.string()}, "this is an estimate by formula, expected a simulation");
  }
  Flags flags("railyard " + file.Command());
  DeclareScenarioFlags(file.Command(), flags);
  file.Fill(flags);
  file.WarnOfChanges(log);
  return ReadScenario(file.Command(), flags);
}

}  // namespace railyard
