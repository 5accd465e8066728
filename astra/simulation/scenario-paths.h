#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/flags.h"

namespace railyard {

// The paths in a scenario file, which must hold from any working folder.

/// In a key that names an output, this folder stands for the run's result folder.
inline constexpr std::string_view kResultFolder = "@results";

/// Whether a conf key says where an output goes.
bool NamesOutput(std::string_view key);

/// A file's path as it is stored in `folder`: relative if it is there, or if it comes with
/// railyard.
std::string StoredPath(const std::filesystem::path& file, const std::filesystem::path& folder);
/// The way back, which a path that a user has written takes too.
std::string LocatedPath(const std::string& stored, const std::filesystem::path& folder);

// The same for whichever inputs a flag's value names.
std::string StoredValue(const Flag& flag, const std::string& value,
                        const std::filesystem::path& folder);
/// Throws InputError for an input that was a pipe.
std::string LocatedValue(const Flag& flag, const Fields& value,
                         const std::filesystem::path& folder);

}  // namespace railyard
