#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

// ASTRA-sim's file of the members of each group, such as {"1": [0, 1]}.

namespace railyard {

struct ListedGroup {
  std::vector<std::uint64_t> members;
  Location where;
};

/// By the first block of a file.
bool StartsAsGroupsFile(std::string_view head);

/// By name. Throws InputError for anything but lists of distinct ranks.
std::map<std::string, ListedGroup> ReadGroupsFile(const std::filesystem::path& path);

}  // namespace railyard
