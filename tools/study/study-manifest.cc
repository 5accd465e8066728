#include "tools/study/study-manifest.h"

#include <fstream>

#include <nlohmann/json.hpp>

#include "common/text-reader.h"

namespace railyard {
namespace {

using ManifestJson = nlohmann::ordered_json;

void EnterOutcome(const CaseOutcome& outcome, ManifestJson& entry) {
  entry["status"] = outcome.status == 0 ? "done" : "failed";
  entry["error"] = outcome.error;
}

std::string ManifestText(const ManifestJson& manifest) {
  return manifest.dump(2, ' ', false, ManifestJson::error_handler_t::replace) + '\n';
}

}  // namespace

std::string FormatStudyManifest(const Study& study,
                                const std::vector<std::optional<CaseOutcome>>& outcomes,
                                const std::vector<std::string>& fingerprints) {
  ManifestJson cases = ManifestJson::array();
  for (std::size_t i = 0; i < study.cases.size(); ++i) {
    const StudyCase& each = study.cases[i];
    ManifestJson values = ManifestJson::object();
    for (std::size_t axis = 0; axis < study.axes.size(); ++axis) {
      values[study.axes[axis]] = study.points[each.point].labels[axis];
    }
    cases.push_back({{"folder", std::string(kStudyCasesFolder) + '/' + each.name},
                     {"values", values},
                     {"seed", each.seed},
                     {"status", "pending"},
                     {"error", "it has not run"}});
    if (outcomes[i]) {
      EnterOutcome(*outcomes[i], cases.back());
    } else {
      cases.back()["fingerprint"] = fingerprints[each.point];
    }
  }
  return ManifestText(
      {{"format", 1}, {"name", study.name}, {"axes", study.axes}, {"cases", cases}});
}

std::string ReadStudyManifest(const std::filesystem::path& folder) {
  ManifestJson manifest = ManifestJson::parse(ReadTextFile(folder / kStudyManifestName));
  if (!manifest.contains("cases")) return ManifestText(manifest);
  for (ManifestJson& entry : manifest["cases"]) {
    if (!entry.contains("fingerprint")) continue;
    const std::filesystem::path own = folder / entry.at("folder").get<std::string>();
    const auto outcome = ReadCaseOutcome(CaseStatePath(folder, own.filename()));
    if (outcome && outcome->fingerprint == entry["fingerprint"] && std::filesystem::exists(own)) {
      EnterOutcome(*outcome, entry);
    }
  }
  return ManifestText(manifest);
}

}  // namespace railyard
