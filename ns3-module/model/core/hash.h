#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

#include "ns3/fabric-records.h"

#include "common/hash.h"

namespace ns3::fabric {

using railyard::Combine;
using railyard::Mix;

/// A counter-based draw: its outcome depends only on the simulated facts combined into `key`, and
/// not on how many draws came before.
constexpr double Uniform(std::uint64_t key) {
  return static_cast<double>(key >> 11U) * 0x1p-53;
}

constexpr bool Chance(double probability, std::uint64_t key) {
  return Uniform(key) < probability;
}

/// What ECMP hashes.
struct FlowTuple {
  std::uint32_t source = 0;
  std::uint32_t destination = 0;
  std::uint16_t sourcePort = 0;
  std::uint16_t destinationPort = 0;

  FlowTuple Reversed() const { return {destination, source, destinationPort, sourcePort}; }

  /// 32-bit MurmurHash3 of the addresses and ports, as in the peers' switches. ns-3's Hasher fixes
  /// the seed, and each switch needs its own.
  std::uint32_t Hash(std::uint32_t seed) const {
    const std::uint32_t ports = sourcePort | (std::uint32_t{destinationPort} << 16U);
    std::uint32_t hash = seed;
    for (const std::uint32_t word :
         {FabricAddressOf(source), FabricAddressOf(destination), ports}) {
      hash ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
      hash = std::rotl(hash, 13) * 5 + 0xe6546b64U;
    }
    hash ^= 3 * sizeof(std::uint32_t);
    hash = (hash ^ (hash >> 16U)) * 0x85ebca6bU;
    hash = (hash ^ (hash >> 13U)) * 0xc2b2ae35U;
    return hash ^ (hash >> 16U);
  }
};

}  // namespace ns3::fabric
