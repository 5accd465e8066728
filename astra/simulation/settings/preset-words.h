#pragma once

#include <algorithm>
#include <array>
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
    if (assignment.empty()) continue;
    std::replace(assignment.begin(), assignment.end(), ',', ' ');
    const std::vector<std::string> sides = Split(assignment, '=');
    Preset(settings, sides[0], sides[1]);
  }
}

/// The one of `presets` whose `name` is the value of `key`.
template <typename NamedPreset, std::size_t Count>
const NamedPreset& ReadPreset(Settings& settings, std::string_view key,
                              const std::array<NamedPreset, Count>& presets) {
  std::vector<std::string> names;
  names.reserve(Count);
  for (const NamedPreset& preset : presets) names.emplace_back(preset.name);
  return presets.at(settings.Choice(key, names));
}

}  // namespace railyard
