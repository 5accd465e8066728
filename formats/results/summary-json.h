#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "astra/records/run-report.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kSummaryJson;

/// The text of summary.json. `files` are the names of the run's files in the result folder.
std::string FormatSummaryJson(const RunReport& report, const std::vector<std::string>& files,
                              const std::map<std::string, std::uint32_t>& checksums = {});

/// Its member "causes".
std::string FormatCausesJson(const std::vector<Cause>& causes);

/// The names of the files that a summary.json lists; none if it is not one of ours.
std::vector<std::string> ReadSummaryFileNames(const std::filesystem::path& path);
/// Whether it lists the file `name`, and with no other checksum than this.
bool SummaryListsFile(const std::filesystem::path& path, const std::string& name,
                      std::uint32_t checksum);

}  // namespace railyard
