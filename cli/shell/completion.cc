#include "cli/shell/completion.h"

#include <algorithm>

#include "astra/simulation/presets.h"
#include "astra/simulation/scenario-settings.h"
#include "common/words.h"

namespace railyard {
namespace {

struct Completions {
  std::vector<std::string> words;
  bool offersFiles = false;
};

Completions PathCompletions(const PresetKind* presets) {
  return {presets == nullptr ? std::vector<std::string>() : presets->Names(), true};
}

Completions ValueCompletions(const Flag& flag) {
  const std::string& value = flag.valueName;
  if (value == "KEY=VALUE") {
    Settings settings;
    DeclareEveryKey(settings);
    Completions keys;
    for (const Settings::Key& key : settings.DeclaredKeys()) keys.words.push_back(key.name + '=');
    return keys;
  }
  if (flag.TakesPath()) return PathCompletions(PresetKindFor(flag));
  // Choices are written in lower case, as in "on|off".
  if (value != ToLower(value)) return {};
  return {Split(value.starts_with('[') ? value.substr(1, value.size() - 2) : value, '|')};
}

Completions CommandCompletions(const CommandLine& line, std::string_view command,
                               const std::string& previous, const std::string& current) {
  const bool isFlag = current.starts_with('-');
  Completions flags;
  for (const Flag& flag : line.Declared()) {
    const bool takesValue = !flag.valueName.empty() && !isFlag;
    if (takesValue && std::count(flag.spellings.begin(), flag.spellings.end(), previous) > 0) {
      return ValueCompletions(flag);
    }
    flags.words.insert(flags.words.end(), flag.spellings.begin(), flag.spellings.end());
  }
  return line.AcceptsOperands() && !isFlag ? PathCompletions(PresetKindFor(command)) : flags;
}

Completions ProgramCompletions(const Executable& program, const std::vector<std::string>& words) {
  if (program.HasSubcommands() && words.size() == 1) {
    Completions names{{"--help", "--version"}};
    for (const Command& command : program.commands) names.words.emplace_back(command.name);
    return names;
  }
  const Command* command =
      program.HasSubcommands() ? program.Find(words.front()) : &program.commands.front();
  if (command == nullptr) return {};
  return CommandCompletions(program.FlagsOf(*command), command->name,
                            words.size() > 1 ? words[words.size() - 2] : "", words.back());
}

}  // namespace

std::string Complete(const Executable& program, const std::vector<std::string>& words) {
  if (words.empty()) throw InputError({"--complete"}, "expected the words typed so far");
  const Completions completions = ProgramCompletions(program, words);
  std::string text = completions.offersFiles ? ":files\n" : "";
  for (const std::string& word : completions.words) {
    if (word.starts_with(words.back())) text += word + '\n';
  }
  return text;
}

}  // namespace railyard
