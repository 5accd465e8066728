#pragma once

#include <cstdint>

namespace railyard {

constexpr std::uint64_t DivideUp(std::uint64_t total, std::uint64_t part) {
  return (total + part - 1) / part;
}

}  // namespace railyard
