#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace railyard {

/// The CRC-32 of the contents; nothing unless it is a plain file that can be read.
std::optional<std::uint32_t> ChecksumOf(const std::filesystem::path& file);

}  // namespace railyard
