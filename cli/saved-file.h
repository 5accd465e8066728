#pragma once

#include <filesystem>
#include <string_view>

namespace railyard {

/// Tells the user, even under --quiet, if there is a file at `path` for this command to replace.
void NoteIfReplaced(const std::filesystem::path& path);

/// Writes a command's one file, with that note unless the file stays the same.
void SaveFile(const std::filesystem::path& path, std::string_view contents);

/// Throws InputError unless files can be made in `path`, once it is made. For a command that works
/// long before it opens its folder.
void RequireWritableFolder(const std::filesystem::path& path);

}  // namespace railyard
