#pragma once

#include <cstdint>

namespace railyard {

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). It maps 0 to 0.
constexpr std::uint64_t Mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

constexpr std::uint64_t Combine(std::uint64_t key, std::uint64_t fact) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15U;
  return Mix(key + (fact + 1) * kGoldenRatio);
}

}  // namespace railyard
