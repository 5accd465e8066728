#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "astra/simulation/scenario.h"
#include "common/log.h"
#include "tools/check/check-kinds.h"

namespace railyard {

/// What a file holds, by name and in the order of printing.
using FileFacts = nlohmann::ordered_json;

struct CheckedFile {
  std::filesystem::path path;
  FileKind kind = FileKind::Workload;
  /// For a trace: the file of groups that is checked with it, if there is one.
  std::filesystem::path groupsPath;
};

/// `name` is a path or a preset. Without a `kind`, the file says.
CheckedFile IdentifyFile(const std::string& name, std::optional<FileKind> kind);

/// The file of groups among `paths`, which the traces among them need. Empty if there is none.
std::filesystem::path FindGroupsFile(const std::vector<std::string>& paths);

/// Reads a file as the command that takes it would, and throws InputError as that would.
/// `options` bear on a conf, and their model on a workload.
FileFacts ReadFacts(const CheckedFile& file, const Scenario& options, Log& log);

}  // namespace railyard
