#include "tools/report/report-page.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/text-reader.h"
#include "formats/results/study-manifest.h"
#include "tools/report/page-assets.h"
#include "tools/report/page-charts.h"
#include "tools/report/report-data.h"
#include "tools/report/stored-run.h"

namespace railyard {
namespace {

using PageData = nlohmann::ordered_json;

constexpr int kStudyIndexFormat = 1;

/// JSON has "<" only within strings, where its escape keeps any name from ending the script
/// element.
std::string PageAround(const PageData& data) {
  std::string page(kPageBeforeData);
  for (const char c : data.dump(-1, ' ', false, PageData::error_handler_t::replace)) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
  return page.append(kPageAfterData);
}

/// Gathers runs. Once the page is large, it keeps of each only what the comparison shows.
class RunList {
 public:
  /// `entry` says what the run is called.
  void Add(const std::filesystem::path& folder, PageData entry) {
    const std::filesystem::path stored = folder / kReportDataName;
    const std::string text =
        std::filesystem::exists(stored) ? ReadTextFile(stored) : RebuildReportData(folder);
    PageData run = PageData::parse(text, nullptr, false);
    const auto damaged = [&](std::string_view cause) {
      return InputError({stored.string()},
                        fmt::format("this is damaged or of another format{}, expected format {}; "
                                    "without this file, the report is made from the others",
                                    cause, kReportDataFormat));
    };
    if (!run.is_object() || run["format"] != kReportDataFormat || !run["time"].is_object()) {
      throw damaged("");
    }
    try {
      m_bytes += text.size();
      if (m_bytes > kMostBytesInFull) Abridge(run);
      PageData charts = DrawRunCharts(run);
      entry["run"] = std::move(run);
      entry["charts"] = std::move(charts);
    } catch (const PageData::exception& error) {
      throw damaged(fmt::format(" ({})", error.what()));
    }
    AddWithoutRun(std::move(entry));
  }

  void AddWithoutRun(PageData entry) { m_entries.push_back(std::move(entry)); }

  std::string Page(PageData page) && {
    const bool isComparison = page.contains("study") || m_entries.size() > 1;
    page["entries"] = std::move(m_entries);
    if (isComparison) page["charts"] = DrawComparisonCharts(page);
    return PageAround(page);
  }

 private:
  static constexpr std::size_t kMostBytesInFull = 6'000'000;

  static void Abridge(PageData& run) {
    run["is_abridged"] = true;
    run["collectives"]["rows"] = PageData::array();
    if (run.contains("network"))
      run["network"].update({{"drawing", nullptr}, {"ports", PageData::array()}});
  }

  PageData m_entries = PageData::array();
  std::size_t m_bytes = 0;
};

/// A case of a study, named by its seed and its value on every axis.
PageData EntryOfCase(const PageData& each, const std::vector<std::string>& axes) {
  PageData values = PageData::object();
  std::string name;
  for (const std::string& axis : axes) {
    const PageData value = each.at("values").value(axis, PageData());
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_null()) text = "–";
    values[axis] = text;
    name += fmt::format("{} {}, ", axis, text);
  }
  return {{"name", name + "seed " + each.at("seed").dump()},
          {"values", values},
          {"seed", each.at("seed")}};
}

std::string FormatStudyPage(const std::filesystem::path& folder) {
  const Location where{(folder / kStudyManifestName).string()};
  try {
    const PageData study = PageData::parse(ReadStudyManifest(folder));
    if (study.at("format") != kStudyIndexFormat) {
      throw InputError(where, fmt::format("its format is {}, expected {}", study["format"].dump(),
                                          kStudyIndexFormat));
    }
    const auto axes = study.at("axes").get<std::vector<std::string>>();
    RunList runs;
    for (const PageData& each : study.at("cases")) {
      PageData entry = EntryOfCase(each, axes);
      if (each.at("status") == "done") {
        runs.Add(folder / each.at("folder").get<std::string>(), std::move(entry));
      } else {
        entry["error"] = each.value("error", PageData("it has not run"));
        runs.AddWithoutRun(std::move(entry));
      }
    }
    return std::move(runs).Page(
        {{"study", {{"name", study.at("name").get<std::string>()}, {"axes", axes}}}});
  } catch (const PageData::exception& error) {
    throw InputError(where, fmt::format("{}, expected what railyard sweep writes", error.what()));
  }
}

}  // namespace

std::string FormatReportPage(std::string_view reportData) {
  const PageData run = PageData::parse(reportData);
  const PageData entry = {{"name", ""}, {"run", run}, {"charts", DrawRunCharts(run)}};
  return PageAround({{"entries", PageData::array({entry})}});
}

std::string FormatReportPage(const std::vector<std::filesystem::path>& folders) {
  RunList runs;
  for (const std::filesystem::path& folder : folders) {
    if (!std::filesystem::exists(folder / kStudyManifestName)) {
      runs.Add(folder, {{"name", folders.size() == 1 ? "" : folder.string()}});
    } else if (folders.size() == 1) {
      return FormatStudyPage(folder);
    } else {
      throw InputError({folder.string()},
                       "this is a study, expected it alone or folders of its cases");
    }
  }
  return std::move(runs).Page(PageData::object());
}

}  // namespace railyard
