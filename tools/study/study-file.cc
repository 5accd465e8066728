#include "tools/study/study-file.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint32_t kMostStudyCases = 100'000;

const std::vector<std::string>& InputSections() {
  static const std::vector<std::string> kSections = {"topology", "workload", "conf", "set",
                                                     "flags"};
  return kSections;
}

/// A value of one axis, or an entry of the list.
struct AxisChoice {
  NamedTexts labels;
  /// Each has its target for a key: a section, or "section.key".
  std::vector<YamlValue> changes;
};

std::string SectionOf(const std::string& target) {
  return target.substr(0, target.find('.'));
}

bool IsTarget(const std::string& name) {
  return std::count(InputSections().begin(), InputSections().end(), SectionOf(name)) > 0;
}

void RequireTarget(const YamlValue& change) {
  if (IsTarget(change.Key()) && !change.Key().ends_with('.')) return;
  change.Fail(
      fmt::format("{} names nothing to vary{}, expected topology, workload, conf, or a key such as "
                  "topology.radix, workload.tp, set.CC_MODE or flags.model",
                  Quoted(change.Key()), SuggestSpelling(SectionOf(change.Key()), InputSections())));
}

std::string LabelOf(const YamlValue& value) {
  if (value.Is(YamlValue::Kind::Text)) return value.Text();
  const bool isMap = value.Is(YamlValue::Kind::Map);
  std::vector<std::string> parts;
  for (const YamlValue& part : isMap ? value.Members() : value.Items()) {
    parts.push_back((isMap ? part.Key() + "=" : "") + LabelOf(part));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

/// A list of a target's values, a map of them by label, or under any other name a map of changes by
/// label.
std::vector<AxisChoice> ReadAxis(const YamlValue& axis) {
  std::vector<AxisChoice> choices;
  const bool hasLabels = axis.Is(YamlValue::Kind::Map);
  if (!hasLabels) RequireTarget(axis);
  for (const YamlValue& value : hasLabels ? axis.Members() : axis.Items()) {
    choices.push_back(
        {{{axis.Key(), hasLabels ? value.Key() : LabelOf(value)}},
         IsTarget(axis.Key()) ? std::vector{value.Renamed(axis.Key())} : value.Members()});
  }
  if (choices.empty()) axis.Fail(Quoted(axis.Key()) + " is empty, expected its values");
  return choices;
}

YamlValue Changed(const YamlValue& inputs, const YamlValue& change) {
  RequireTarget(change);
  const std::string name = SectionOf(change.Key());
  if (name == change.Key()) return inputs.With(change);
  const YamlValue* section = inputs.Find(name);
  const YamlValue member = change.Renamed(change.Key().substr(name.size() + 1));
  const YamlValue empty(YamlValue::Kind::Map, name, change.Where(), "", {});
  if (section == nullptr || section->Is(YamlValue::Kind::Map)) {
    return inputs.With((section != nullptr ? *section : empty).With(member));
  }
  change.Fail(fmt::format("{} cannot be varied, expected {} to be a map of keys{}", change.Key(),
                          name, name == "topology" ? " or a .yaml spec" : ""));
}

std::vector<std::uint64_t> ReadSeeds(const YamlValue* seeds) {
  if (seeds == nullptr) return {1};
  std::vector<std::uint64_t> values;
  if (!seeds->Is(YamlValue::Kind::List)) {
    const std::uint32_t count = seeds->Word().Count32("the number of seeds", 1, kMostStudyCases);
    while (values.size() < count) values.push_back(values.size() + 1);
    return values;
  }
  for (const YamlValue& item : seeds->Items()) {
    const std::uint64_t seed = item.Word().Count("the seed");
    if (std::count(values.begin(), values.end(), seed) > 0) {
      item.Fail(fmt::format("seed {} is listed twice, expected each once", seed));
    }
    values.push_back(seed);
  }
  if (values.empty()) seeds->Fail("seeds is empty, expected a count or a list of seeds");
  return values;
}

/// Safe as a file's name on any file system.
std::string FolderNameOf(std::string_view text) {
  constexpr std::size_t kLongest = 100;
  std::string name = ToLower(text.substr(0, kLongest));
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; },
      '-');
  return name.erase(0, name.find_first_not_of('-'));
}

class StudyReader {
 public:
  explicit StudyReader(const std::filesystem::path& path)
      : m_root(YamlValue::Load(path)),
        m_folder(path.parent_path()),
        m_study{.name = path.stem().string(),
                .folder = std::filesystem::absolute(path).parent_path().lexically_normal(),
                .command = "run"} {}

  Study Read() && {
    std::vector<std::string> keys = InputSections();
    keys.insert(keys.end(), {"name", "command", "seeds", "grid", "list", "chart"});
    m_root.AllowKeys(keys);
    if (m_root.Find("name")) m_study.name = m_root.TextOf("name");
    if (const YamlValue* command = m_root.Find("command")) {
      const std::vector<std::string> names = {"run", "bench", "flows", "replay"};
      m_study.command = names[command->Word().Choice("the command", names)];
    }
    m_seeds = ReadSeeds(m_root.Find("seeds"));
    ReadMetrics();
    for (const YamlValue& axis : m_root.MembersOf("grid")) {
      AddAxis(axis);
      Cross(ReadAxis(axis), axis);
    }
    if (const YamlValue* list = m_root.Find("list")) Cross(ReadList(*list), *list);
    for (const AxisChoice& choice : m_choices) AddPoint(choice);
    return std::move(m_study);
  }

 private:
  void ReadMetrics() {
    const YamlValue* chart = m_root.Find("chart");
    if (chart == nullptr) {
      m_study.metrics = {"result.time_us"};
      return;
    }
    for (const YamlValue& item : chart->OneOrMore()) m_study.metrics.push_back(item.Text());
  }

  void AddAxis(const YamlValue& axis) {
    const std::set<std::string> columns = {"case", "seed", "status", "error",    "metric",
                                           "n",    "mean", "sd",     "ci95_low", "ci95_high"};
    if (columns.contains(axis.Key())) {
      axis.Fail(Quoted(axis.Key()) + " is a column of the results, expected another name");
    }
    m_study.axes.push_back(axis.Key());
  }

  std::vector<AxisChoice> ReadList(const YamlValue& list) {
    const std::vector<std::string> gridAxes = m_study.axes;
    std::vector<AxisChoice> choices;
    for (const YamlValue& entry : list.Items()) {
      AxisChoice& choice = choices.emplace_back(AxisChoice{.changes = entry.Members()});
      for (const YamlValue& change : choice.changes) {
        if (std::count(gridAxes.begin(), gridAxes.end(), change.Key()) > 0) {
          change.Fail(Quoted(change.Key()) + " is in the grid too, expected it in one of them");
        }
        if (std::count(m_study.axes.begin(), m_study.axes.end(), change.Key()) == 0)
          AddAxis(change);
        choice.labels[change.Key()] = LabelOf(change);
      }
    }
    if (choices.empty()) list.Fail("list is empty, expected its cases");
    return choices;
  }

  void Cross(const std::vector<AxisChoice>& choices, const YamlValue& source) {
    if (m_choices.size() * choices.size() * m_seeds.size() > kMostStudyCases) {
      source.Fail(fmt::format("the study has over {} cases, expected fewer", kMostStudyCases));
    }
    std::set<NamedTexts> labels;
    for (const AxisChoice& choice : choices) {
      if (labels.insert(choice.labels).second) continue;
      source.Fail(Quoted(source.Key()) + " has the same value twice, expected each once");
    }
    for (const AxisChoice& earlier : std::exchange(m_choices, {})) {
      for (AxisChoice choice : choices) {
        choice.labels.insert(earlier.labels.begin(), earlier.labels.end());
        choice.changes.insert(choice.changes.begin(), earlier.changes.begin(),
                              earlier.changes.end());
        m_choices.push_back(std::move(choice));
      }
    }
  }

  /// A spec's keys stand in for its file's name, so that axes can change them.
  YamlValue WithSpecInline(const YamlValue& inputs) const {
    const YamlValue* topology = inputs.Find("topology");
    if (topology == nullptr || !topology->Is(YamlValue::Kind::Text)) return inputs;
    const std::filesystem::path path = m_folder / topology->Text();
    if (path.extension() != ".yaml" && path.extension() != ".yml") return inputs;
    return inputs.With(YamlValue::Load(path).Renamed("topology"));
  }

  void AddPoint(AxisChoice choice) {
    YamlValue inputs(YamlValue::Kind::Map, m_root.Key(), m_root.Where(), "", {});
    for (const std::string& section : InputSections()) {
      if (const YamlValue* value = m_root.Find(section)) inputs = inputs.With(*value);
    }
    // Whole sections come first, so that none undoes a change to one of its keys.
    const auto keys = std::stable_partition(
        choice.changes.begin(), choice.changes.end(),
        [](const auto& change) { return SectionOf(change.Key()) == change.Key(); });
    for (auto change = choice.changes.begin(); change != keys; ++change) {
      inputs = Changed(inputs, *change);
    }
    inputs = WithSpecInline(inputs);
    for (auto change = keys; change != choice.changes.end(); ++change) {
      inputs = Changed(inputs, *change);
    }
    StudyPoint point{{}, std::move(inputs)};
    for (const std::string& axis : m_study.axes) point.labels.push_back(choice.labels[axis]);
    AddCases(point);
    m_study.points.push_back(std::move(point));
  }

  void AddCases(const StudyPoint& point) {
    const std::string plain = FolderNameOf(fmt::format("{}", fmt::join(point.labels, "_")));
    std::string name = plain;
    for (int number = 2; !m_names.insert(name).second; ++number) {
      name = fmt::format("{}_{}", plain, number);
    }
    for (const std::uint64_t seed : m_seeds) {
      m_study.cases.push_back({fmt::format("{}{}seed{}", name, name.empty() ? "" : "_", seed),
                               m_study.points.size(), seed});
    }
  }

  YamlValue m_root;
  std::filesystem::path m_folder;
  Study m_study;
  std::vector<std::uint64_t> m_seeds;
  std::vector<AxisChoice> m_choices = std::vector<AxisChoice>(1);
  std::set<std::string> m_names;
};

}  // namespace

Study ReadStudy(const std::filesystem::path& path) {
  return StudyReader(path).Read();
}

}  // namespace railyard
