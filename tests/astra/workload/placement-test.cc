#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "astra/workload/graph/placement.h"

namespace railyard {
namespace {

using Gpus = std::vector<std::uint32_t>;

/// Whether each run of eight ranks fills one server, in order.
bool KeepsServersWhole(const Gpus& gpus) {
  for (std::size_t rank = 0; rank < gpus.size(); ++rank) {
    if (gpus[rank] != gpus[rank / 8 * 8] / 8 * 8 + rank % 8) return false;
  }
  return true;
}

TEST(PlacementTest, RandomShufflesServersAndRandomGpusShufflesGpus) {
  const ClusterShape shape{256, 8};
  for (const std::string name : {"random", "random-gpus"}) {
    const Placement placement = ReadPlacement(Fields::Of(name, {}), shape, 7);
    EXPECT_EQ(placement.gpus, ReadPlacement(Fields::Of(name, {}), shape, 7).gpus);
    std::set<std::uint32_t> used;
    for (const Gpus& gpus : PlaceJobs({{placement, 100}, {placement, 128}}, shape)) {
      EXPECT_EQ(KeepsServersWhole(gpus), name == "random");
      EXPECT_FALSE(std::is_sorted(gpus.begin(), gpus.end()));
      used.insert(gpus.begin(), gpus.end());
    }
    EXPECT_EQ(used.size(), 228);
    EXPECT_LT(*used.rbegin(), 256);
  }
}

TEST(PlacementTest, JobsShareAServerOnlyWhenNoneIsEmpty) {
  const Placement packed;
  EXPECT_THAT(PlaceJobs({{packed, 2}, {packed, 3}, {packed, 3}}, {8, 4}),
              ::testing::ElementsAre(Gpus{0, 1}, Gpus{4, 5, 6}, Gpus{2, 3, 7}));
}

}  // namespace
}  // namespace railyard
