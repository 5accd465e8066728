#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

// railyard marks each file that it writes with a digest of the contents, in an extended attribute.
// A copy of the file has no mark, nor has a file on a file system without such attributes.

namespace railyard {

enum class FileMark { None, Intact, Broken };

FileMark MarkOf(const std::filesystem::path& path);
void MarkAsWritten(const std::filesystem::path& path);
/// For a file that is written in place: the mark is intact whatever the file comes to hold.
void MarkAsGrowing(const std::filesystem::path& path);

/// Nothing if the file cannot be read.
std::optional<std::size_t> DigestOf(const std::filesystem::path& path);

}  // namespace railyard
