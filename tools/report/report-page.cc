#include "tools/report/report-page.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/text-reader.h"
#include "tools/report/page-assets.h"
#include "tools/report/report-data.h"
#include "tools/report/stored-run.h"
#include "tools/study/study-manifest.h"

namespace railyard {
namespace {

using PageData = nlohmann::ordered_json;

constexpr int kStudyIndexFormat = 1;

/// JSON has "<" only within strings, where its escape keeps any name from ending the script
/// element.
std::string PageAround(std::string_view json) {
  std::string page(kPageBeforeData);
  for (const char c : json) {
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
    constexpr std::size_t kMostBytesInFull = 6'000'000;
    const std::filesystem::path stored = folder / kReportDataName;
    const std::string text =
        std::filesystem::exists(stored) ? ReadTextFile(stored) : RebuildReportData(folder);
    PageData& run = entry["run"] = PageData::parse(text, nullptr, false);
    if (!run.is_object() || run["format"] != kReportDataFormat || !run["time"].is_object()) {
      throw InputError({stored.string()},
                       fmt::format("this is damaged or of another format, expected format {}; "
                                   "without this file, the report is made from the others",
                                   kReportDataFormat));
    }
    m_bytes += text.size();
    if (m_bytes > kMostBytesInFull) {
      run["is_abridged"] = true;
      run["collectives"]["rows"] = PageData::array();
      if (run.contains("network"))
        run["network"].update({{"drawing", nullptr}, {"ports", PageData::array()}});
    }
    AddWithoutRun(std::move(entry));
  }

  void AddWithoutRun(PageData entry) { m_entries.push_back(std::move(entry)); }

  std::string Page(PageData page) const {
    page["entries"] = m_entries;
    return PageAround(page.dump(-1, ' ', false, PageData::error_handler_t::replace));
  }

 private:
  PageData m_entries = PageData::array();
  std::size_t m_bytes = 0;
};

std::string FormatStudyPage(const std::filesystem::path& folder) {
  const Location where{(folder / kStudyManifestName).string()};
  try {
    const PageData study = PageData::parse(ReadStudyManifest(folder));
    if (study.at("format") != kStudyIndexFormat) {
      throw InputError(where, fmt::format("its format is {}, expected {}", study["format"].dump(),
                                          kStudyIndexFormat));
    }
    RunList runs;
    for (const PageData& each : study.at("cases")) {
      const auto name = each.at("folder").get<std::string>();
      PageData entry = {{"name", name}, {"values", each.at("values")}, {"seed", each.at("seed")}};
      if (each.at("status") == "done") {
        runs.Add(folder / name, std::move(entry));
      } else {
        entry["error"] = each.value("error", PageData("it has not run"));
        runs.AddWithoutRun(std::move(entry));
      }
    }
    return runs.Page({{"study",
                       {{"name", study.at("name").get<std::string>()},
                        {"axes", study.at("axes").get<std::vector<std::string>>()}}}});
  } catch (const PageData::exception& error) {
    throw InputError(where, fmt::format("{}, expected what railyard sweep writes", error.what()));
  }
}

}  // namespace

std::string FormatReportPage(std::string_view reportData) {
  return PageAround(fmt::format(R"({{"entries":[{{"name":"","run":{}}}]}})", reportData));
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
  return runs.Page(PageData::object());
}

}  // namespace railyard
