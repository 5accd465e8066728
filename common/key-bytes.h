#pragma once

#include <string>
#include <type_traits>

namespace railyard {

/// Adds numbers to a string that serves as a key.
template <typename... Numbers>
void AppendBytes(std::string& key, Numbers... numbers) {
  static_assert(((std::is_arithmetic_v<Numbers> || std::is_enum_v<Numbers>)&&...));
  (key.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

}  // namespace railyard
