#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace railyard {

/// Each pattern has its own draws, so that adding one leaves the others as they were.
enum class Pattern : std::uint8_t { Poisson, Incast, Permutation, Placement, ExpertLoad };

/// The standard fixes the output of its engines, but not of its distributions or of std::shuffle.
class Draws {
 public:
  Draws(std::uint64_t seed, Pattern pattern) {
    std::seed_seq words{seed, seed >> 32U, static_cast<std::uint64_t>(pattern)};
    m_engine.seed(words);
  }

  std::uint64_t Below(std::uint64_t count) { return m_engine() % count; }
  /// From 0 to below 1.
  double Fraction() { return std::ldexp(static_cast<double>(m_engine() >> 11U), -53); }
  double Exponential(double mean) { return -mean * std::log(1 - Fraction()); }

  /// Fills the places from `begin` to `end` with a random choice of the nodes from `begin` on.
  void Shuffle(std::vector<std::uint32_t>& nodes, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i)
      std::swap(nodes[i], nodes[i + Below(nodes.size() - i)]);
  }

 private:
  std::mt19937_64 m_engine;
};

}  // namespace railyard
