#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/results/folder-index.h"
#include "tools/study/case-claim.h"
#include "tools/study/study.h"

namespace railyard {

/// The axes, and each case's folder, values, seed and status. `outcomes` go by case and
/// `fingerprints` by point. A case with no outcome yet has its fingerprint, by which a reader knows
/// the outcome when it comes.
std::string FormatStudyManifest(const Study& study,
                                const std::vector<std::optional<CaseOutcome>>& outcomes,
                                const std::vector<std::string>& fingerprints);

/// A study's manifest, with the cases that have ended since it was written. Throws nlohmann's
/// exceptions if it is damaged.
std::string ReadStudyManifest(const std::filesystem::path& folder);

}  // namespace railyard
