#include "tools/study/experiment-cases.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "common/text-reader.h"
#include "common/words.h"
#include "tools/study/grid.h"

namespace railyard {
namespace {

constexpr std::size_t kMostCases = 10'000;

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

std::vector<GridPoint> CombineVariants(const std::vector<YamlValue>& variants) {
  std::vector<GridPoint> points(1);
  for (const YamlValue& variant : variants) {
    const std::vector<GridPoint> choices =
        ReadAxis(variant, [](const YamlValue& value) { return value.Is(YamlValue::Kind::Map); });
    for (const GridPoint& choice : choices) {
      const std::string& label = choice.labels.at(variant.Key());
      if (!label.empty() && label.find('/') == std::string::npos) continue;
      variant.Fail(fmt::format("a label is {}, expected a name without /", Quoted(label)));
    }
    points = Cross(points, choices, variant, 1, kMostCases);
  }
  return points;
}

std::string CaseNameOf(std::size_t number, const std::vector<YamlValue>& variants,
                       const NamedTexts& labels) {
  std::string name = fmt::format("{:02}", number);
  for (const YamlValue& variant : variants) name += "-" + ToLower(labels.at(variant.Key()));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return name;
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

std::vector<Case> ReadExperimentCases(const YamlValue& root, bool isShort,
                                      const std::filesystem::path& folder) {
  const std::vector<YamlValue> variants = MembersOfForm(root, "variants", isShort);
  const NamedTexts constants = ReadConstants(root, isShort);
  std::vector<Case> cases;
  for (const GridPoint& point : CombineVariants(variants)) {
    NamedTexts variables = constants;
    for (const YamlValue& change : point.changes) variables[change.Key()] = change.Text();
    Case next{.name = CaseNameOf(cases.size() + 1, variants, point.labels),
              .labels = point.labels,
              .files = ReadCaseFiles(root, variables, folder),
              .stopsEarly = root.FlagOf("stops_early")};
    for (const YamlValue& command : root.Get("commands").Items()) {
      next.commands.push_back(ReadCaseCommand(command.Filled(variables)));
    }
    cases.push_back(std::move(next));
  }
  return cases;
}

}  // namespace railyard
