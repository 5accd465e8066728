#pragma once

#include <cstdint>
#include <filesystem>
#include <set>

namespace railyard {

/// The file that HPCC's TRACE_FILE names: a count, then node ids.
std::set<std::uint64_t> ReadNodeList(const std::filesystem::path& path);

}  // namespace railyard
