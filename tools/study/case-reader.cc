#include "tools/study/case-reader.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::size_t kMostCases = 10'000;

/// A choice of one variant, or of several.
struct Combination {
  std::string name;
  NamedTexts labels;
  NamedTexts variables;
};

/// The members of a section, of which the short form may replace some.
std::vector<YamlValue> MembersOfForm(const YamlValue& root, std::string_view section,
                                     bool isShort) {
  std::vector<YamlValue> members = root.MembersOf(section);
  const YamlValue* shortForm = isShort ? root.Find("short") : nullptr;
  for (YamlValue& member : members) {
    if (shortForm && shortForm->Find(member.Key())) member = shortForm->Get(member.Key());
  }
  return members;
}

Combination MakeChoice(const std::string& variant, const std::string& label,
                       const YamlValue& value) {
  if (label.empty() || label.find('/') != std::string::npos) {
    value.Fail(fmt::format("the label is {}, expected a name without /", Quoted(label)));
  }
  Combination choice{.name = ToLower(label), .labels = {{variant, label}}};
  std::replace_if(
      choice.name.begin(), choice.name.end(), [](unsigned char c) { return std::isalnum(c) == 0; },
      '-');
  if (value.Is(YamlValue::Kind::Map)) {
    for (const YamlValue& member : value.Members()) choice.variables[member.Key()] = member.Text();
  } else {
    choice.variables[variant] = value.Text();
  }
  return choice;
}

std::vector<Combination> ReadChoices(const YamlValue& variant) {
  const bool isList = variant.Is(YamlValue::Kind::List);
  std::vector<Combination> choices;
  for (const YamlValue& value : isList ? variant.Items() : variant.Members()) {
    choices.push_back(MakeChoice(variant.Key(), isList ? value.Text() : value.Key(), value));
  }
  if (choices.empty()) variant.Fail(Quoted(variant.Key()) + " is empty, expected its choices");
  return choices;
}

std::vector<Combination> Combine(const YamlValue& root, bool isShort) {
  std::vector<Combination> combinations = {{.variables = ReadConstants(root, isShort)}};
  for (const YamlValue& variant : MembersOfForm(root, "variants", isShort)) {
    const std::vector<Combination> choices = ReadChoices(variant);
    if (combinations.size() * choices.size() > kMostCases) {
      variant.Fail(fmt::format("the variants make over {} cases, expected fewer", kMostCases));
    }
    std::vector<Combination> longer;
    for (const Combination& earlier : combinations) {
      for (Combination choice : choices) {
        choice.name = earlier.name + "-" + choice.name;
        choice.labels.insert(earlier.labels.begin(), earlier.labels.end());
        choice.variables.insert(earlier.variables.begin(), earlier.variables.end());
        longer.push_back(std::move(choice));
      }
    }
    combinations = std::move(longer);
  }
  return combinations;
}

NamedTexts ReadCaseFiles(const YamlValue& root, const NamedTexts& variables,
                         const std::filesystem::path& folder) {
  NamedTexts files;
  for (const YamlValue& input : root.ItemsOf("inputs")) {
    const std::filesystem::path path = folder / input.Filled(variables).Text();
    files[path.filename().string()] = ReadTextFile(path);
  }
  for (const YamlValue& file : root.MembersOf("files")) {
    if (file.Key().find('/') != std::string::npos) {
      file.Fail(Quoted(file.Key()) + " has a folder, expected a bare file name");
    }
    files[file.Key()] = file.Filled(variables).Text();
  }
  return files;
}

std::vector<std::string> ReadCaseCommand(const YamlValue& command) {
  Fields words = Fields::Of(command.Text(), command.Where());
  words.Choice("the program", {"railyard"});
  if (words.AtEnd()) command.Fail("the command ends after railyard, expected a subcommand");
  return {words.Words().begin() + 1, words.Words().end()};
}

}  // namespace

NamedTexts ReadConstants(const YamlValue& root, bool isShort) {
  NamedTexts constants;
  for (const YamlValue& constant : MembersOfForm(root, "constants", isShort)) {
    constants[constant.Key()] = constant.Text();
  }
  return constants;
}

std::vector<ExperimentCase> ReadCases(const YamlValue& root, bool isShort,
                                      const std::filesystem::path& folder) {
  std::vector<ExperimentCase> cases;
  for (const Combination& combination : Combine(root, isShort)) {
    ExperimentCase next{.folderName = fmt::format("{:02}{}", cases.size() + 1, combination.name),
                        .labels = combination.labels,
                        .files = ReadCaseFiles(root, combination.variables, folder)};
    for (const YamlValue& command : root.Get("commands").Items()) {
      next.commands.push_back(ReadCaseCommand(command.Filled(combination.variables)));
    }
    cases.push_back(std::move(next));
  }
  return cases;
}

}  // namespace railyard
