#pragma once

#include <concepts>
#include <string>

namespace railyard {

/// Appends each value in its own width, lowest byte first.
template <std::unsigned_integral... Values>
void AppendLittleEndian(std::string& bytes, Values... values) {
  const auto append = [&](auto value) {
    for (std::size_t i = 0; i < sizeof(value); ++i) bytes += static_cast<char>(value >> (8 * i));
  };
  (append(values), ...);
}

}  // namespace railyard
