#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"
#include "common/words.h"

namespace railyard {

inline void Preset(Settings& settings, std::string_view key, std::string_view value) {
  settings.Set(key, value, Settings::Origin::Preset);
}

/// `assignments` are words of KEY=VALUE, with commas between the parts of a value.
inline void PresetWords(Settings& settings, std::string_view assignments) {
  for (std::string assignment : Split(assignments, ' ')) {
    std::replace(assignment.begin(), assignment.end(), ',', ' ');
    const std::vector<std::string> sides = Split(assignment, '=');
    Preset(settings, sides[0], sides[1]);
  }
}

}  // namespace railyard
