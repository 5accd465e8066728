#include <cstdint>
#include <vector>

#include <gtest/gtest.h>

#include "ns3-module/model/core/pool.h"

namespace ns3::fabric {
namespace {

TEST(Pool, ObjectsKeepTheirPlacesWhileItGrows) {
  constexpr std::uint64_t kObjects = 3 * kHugePageBytes / sizeof(std::uint64_t);
  for (const bool isSecluded : {false, true}) {
    auto pool = isSecluded ? Pool<std::uint64_t>::Secluded() : Pool<std::uint64_t>();
    std::vector<std::uint64_t*> objects;
    for (std::uint64_t i = 0; i < kObjects; ++i) *objects.emplace_back(pool.Take()) = i;
    for (std::uint64_t i = 0; i < kObjects; ++i) ASSERT_EQ(*objects[i], i);
    std::size_t visited = 0;
    pool.ForEach([&](std::uint64_t) { ++visited; });
    EXPECT_EQ(visited, pool.Capacity());
  }
}

}  // namespace
}  // namespace ns3::fabric
