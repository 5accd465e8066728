#include "tools/study/experiment-file.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/words.h"
#include "common/yaml/yaml-value.h"
#include "tools/study/experiment-cases.h"

namespace railyard {
namespace {

ValueSelection ReadSelection(const YamlValue& value, const std::vector<Measure>& measures) {
  const std::vector<std::string> parts = Split(value.Text(), '/');
  const auto measure = std::find_if(measures.begin(), measures.end(),
                                    [&](const Measure& m) { return m.name == parts.at(0); });
  if (measure == measures.end()) {
    value.Fail(fmt::format("unknown measure {}, expected one defined above", Quoted(parts[0])));
  }
  ValueSelection selection{parts[0], {parts.begin() + 1, parts.end()}, value.Where()};
  if (selection.labels.size() > measure->by.size()) {
    value.Fail(fmt::format("{} has {} labels, expected at most {}", Quoted(value.Text()),
                           selection.labels.size(), measure->by.size()));
  }
  selection.labels.resize(measure->by.size(), std::string(kAnyLabel));
  return selection;
}

/// The one of `keys` that the map has, as an index.
std::size_t ChooseKey(const YamlValue& map, const std::vector<std::string>& keys) {
  const auto isGiven = [&](const std::string& key) { return map.Find(key) != nullptr; };
  if (std::count_if(keys.begin(), keys.end(), isGiven) != 1) {
    map.Fail(fmt::format("expected exactly one of {}", JoinAsList(keys, "and")));
  }
  return static_cast<std::size_t>(std::find_if(keys.begin(), keys.end(), isGiven) - keys.begin());
}

RowFilter ReadRowFilter(const YamlValue& value) {
  if (value.Is(YamlValue::Kind::Text)) return {value.Key(), value.Number(), value.Number()};
  if (value.Items().size() != 2) value.Fail("expected a number, or a range as [least, most]");
  return {value.Key(), value.Items()[0].Number(), value.Items()[1].Number()};
}

Reduction ReadReduction(const YamlValue& value) {
  using Kind = Reduction::Kind;
  const std::vector<Reduction> reductions = {{Kind::Mean},           {Kind::Sum},
                                             {Kind::Jain},           {Kind::Percentile, 0},
                                             {Kind::Percentile, 50}, {Kind::Percentile, 95},
                                             {Kind::Percentile, 99}, {Kind::Percentile, 100}};
  return reductions.at(
      value.Word().Choice("reduce", {"mean", "sum", "jain", "min", "median", "p95", "p99", "max"}));
}

void ReadPublished(const YamlValue& entry, Measure& measure) {
  const std::vector<std::string> standings = {"primary", "secondary", "unverified"};
  entry.AllowKeys({"source", "standing", "values"});
  const std::size_t standing = entry.Get("standing").Word().Choice("standing", standings);
  for (const YamlValue& value : entry.Get("values").Members()) {
    measure.published[value.Key()] = {value.Number(), entry.Get("source").Text(),
                                      standings[standing], value.Where()};
  }
}

void ReadRowSource(const YamlValue& entry, const std::vector<Measure>& earlier, Measure& measure) {
  std::vector<std::string> keys = {"title",   "unit",   "where", "by",       "names",
                                   "samples", "reduce", "scale", "published"};
  if (ChooseKey(entry, {"file", "from"}) == 0) {
    keys.insert(keys.end(), {"file", "column"});
    entry.AllowKeys(keys);
    measure.file = entry.Get("file").Text();
    measure.column = entry.Get("column").Text();
    return;
  }
  keys.insert(keys.end(), {"from", "against"});
  entry.AllowKeys(keys);
  measure.from = ReadSelection(entry.Get("from"), earlier);
  if (const auto* against = entry.Find("against")) {
    measure.against = ReadSelection(*against, earlier);
  }
}

Measure ReadMeasure(const YamlValue& entry, const std::vector<Measure>& earlier) {
  Measure measure{.name = entry.Key(),
                  .where = entry.Where(),
                  .title = entry.TextOf("title"),
                  .unit = entry.TextOf("unit")};
  ReadRowSource(entry, earlier, measure);
  for (const YamlValue& filter : entry.MembersOf("where")) {
    measure.filters.push_back(ReadRowFilter(filter));
  }
  for (const YamlValue& column : entry.ItemsOf("by")) measure.by.push_back(column.Text());
  for (const YamlValue& column : entry.MembersOf("names")) {
    for (const YamlValue& name : column.Members()) {
      measure.names[column.Key()][name.Key()] = name.Text();
    }
  }
  if (const auto* samples = entry.Find("samples")) {
    constexpr std::uint64_t kMostSamples = 10'000'000;
    measure.samples = samples->Word().Count("samples", 1, kMostSamples);
  }
  if (const auto* reduce = entry.Find("reduce")) measure.reduction = ReadReduction(*reduce);
  if (const auto* scale = entry.Find("scale")) measure.scale = scale->Number();
  for (const YamlValue& numbers : entry.ItemsOf("published")) ReadPublished(numbers, measure);
  return measure;
}

Finding ReadFinding(const YamlValue& entry, const std::vector<Measure>& measures) {
  const std::vector<std::string> relations = {"below", "above", "near"};
  const std::size_t relation = ChooseKey(entry, relations);
  Finding finding{.claim = entry.Get("claim").Text(),
                  .value = ReadSelection(entry.Get("value"), measures),
                  .relation = static_cast<Finding::Relation>(relation)};
  std::vector<std::string> keys = {"claim", "value", relations[relation], "times", "full_only"};
  if (finding.relation == Finding::Relation::Near) {
    keys.emplace_back("within");
    finding.tolerance = entry.Get("within").Word().Probability("within");
  }
  entry.AllowKeys(keys);
  if (const auto* times = entry.Find("times")) finding.factor = times->Number();
  const YamlValue& other = entry.Get(relations[relation]);
  if (ParseNumber(other.Text())) {
    finding.number = other.Number();
  } else if (other.Text() != "published") {
    finding.other = ReadSelection(other, measures);
  }
  return finding;
}

Panel ReadPanel(const YamlValue& entry, const std::vector<Measure>& measures) {
  const std::vector<std::string> kinds = {"lines", "bars"};
  const std::size_t kind = ChooseKey(entry, kinds);
  std::vector<std::string> keys = {kinds[kind], "title", "x", "y", "log_y"};
  if (kinds[kind] == "lines") keys.emplace_back("log_x");
  entry.AllowKeys(keys);
  Panel panel{.values = ReadSelection(entry.Get(kinds[kind]), measures),
              .blank = {.kind = static_cast<Chart::Kind>(kind),
                        .title = entry.TextOf("title"),
                        .x = {entry.TextOf("x"), entry.FlagOf("log_x")},
                        .y = {entry.Get("y").Text(), entry.FlagOf("log_y")},
                        .referenceName = "published"}};
  const std::vector<std::string>& labels = panel.values.labels;
  if (std::find(labels.begin(), labels.end(), kAnyLabel) == labels.end()) {
    entry.Fail("the panel selects one value, expected a * to run along the x axis");
  }
  return panel;
}

void CheckShortForm(const YamlValue& root) {
  std::vector<std::string> names;
  for (const char* section : {"constants", "variants"}) {
    for (const YamlValue& member : root.MembersOf(section)) names.push_back(member.Key());
  }
  if (const auto* shortForm = root.Find("short")) shortForm->AllowKeys(names);
}

}  // namespace

Experiment ReadExperiment(const std::filesystem::path& path, bool isShort) {
  const YamlValue root = YamlValue::Load(path);
  root.AllowKeys({"title", "paper", "set_up", "constants", "variants", "short", "inputs", "files",
                  "commands", "stops_early", "measures", "findings", "figure"});
  CheckShortForm(root);
  Experiment experiment{.title = root.Get("title").Text(),
                        .paper = root.TextOf("paper"),
                        .setUp = root.TextOf("set_up"),
                        .isShort = isShort,
                        .cases = ReadExperimentCases(root, isShort, path.parent_path())};
  const NamedTexts constants = ReadConstants(root, isShort);
  for (const YamlValue& entry : root.Get("measures").Members()) {
    experiment.measures.push_back(ReadMeasure(entry.Filled(constants), experiment.measures));
  }
  for (const YamlValue& entry : root.ItemsOf("findings")) {
    const Finding finding = ReadFinding(entry.Filled(constants), experiment.measures);
    if (!entry.FlagOf("full_only") || !isShort) experiment.findings.push_back(finding);
  }
  for (const YamlValue& entry : root.Get("figure").Items()) {
    experiment.panels.push_back(ReadPanel(entry.Filled(constants), experiment.measures));
  }
  return experiment;
}

}  // namespace railyard
