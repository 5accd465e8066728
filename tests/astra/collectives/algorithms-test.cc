#include <gmock/gmock.h>

#include "astra/collectives/algorithms.h"
#include "astra/collectives/simai/simai-selector.h"

namespace railyard {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum CollectiveKind;

GroupLayout FullServers(std::uint32_t servers, std::uint32_t perServer,
                        std::uint32_t nvSwitches = 0) {
  std::vector<std::uint32_t> serverOfMember;
  for (std::uint32_t i = 0; i < servers * perServer; ++i) serverOfMember.push_back(i / perServer);
  return {serverOfMember, nvSwitches};
}

Chunk FirstChunk(CollectivePlan& plan) {
  std::vector<Chunk> ready;
  plan.OnEntered(0, ready);
  return ready.at(0);
}

/// Runs a ring, and gives the chunks that carry the block with which a member starts a channel.
std::vector<Chunk> Follow(CollectivePlan& plan, const GroupLayout& layout, std::uint32_t member,
                          std::uint32_t channel) {
  std::vector<Chunk> chunks;
  plan.OnEntered(member, chunks);
  const std::uint32_t block = chunks.at(channel).block;
  for (std::uint32_t other = 0; other < layout.Size(); ++other) {
    if (other != member) plan.OnEntered(other, chunks);
  }
  for (std::size_t i = 0; i < chunks.size(); ++i) plan.OnDelivered(Chunk(chunks[i]), chunks);
  std::erase_if(chunks, [&](const Chunk& chunk) { return chunk.block != block; });
  return chunks;
}

template <typename T>
std::vector<T> Each(const std::vector<Chunk>& chunks, T Chunk::*field) {
  std::vector<T> values;
  values.reserve(chunks.size());
  for (const Chunk& chunk : chunks) values.push_back(chunk.*field);
  return values;
}

TEST(Ring, AChannelEntersEachServerAtItsOwnIndex) {
  const GroupLayout layout = FullServers(2, 3);
  const auto plan = AlgorithmNamed("ring").plan({AllGather, 1800}, layout);
  const std::vector<Chunk> chain = Follow(*plan, layout, 1, 1);
  EXPECT_THAT(Each(chain, &Chunk::receiver), ElementsAre(2, 0, 4, 5, 3));
  EXPECT_THAT(Each(chain, &Chunk::bytes), ::testing::Each(1800 / 6 / 3));
  EXPECT_THAT(Each(chain, &Chunk::preparation), ::testing::Each(10 * kNanosecond));
}

TEST(Ring, StepsAfterAReductionTakeLongerToPrepare) {
  const GroupLayout layout = FullServers(4, 1);
  const auto plan = AlgorithmNamed("ring").plan({AllReduce, 4096}, layout);
  EXPECT_THAT(Each(Follow(*plan, layout, 0, 0), &Chunk::preparation),
              ElementsAre(10'000, 40'000, 40'000, 40'000, 10'000, 10'000));
}

TEST(Ring, AChunkThatOvertakesWaitsForTheStepBeforeIt) {
  const GroupLayout layout = FullServers(4, 1);
  const auto plan = AlgorithmNamed("ring").plan({AllGather, 4096}, layout);
  std::vector<Chunk> ready;
  plan->OnEntered(1, ready);
  ready.clear();
  plan->OnDelivered({.sender = 0, .receiver = 1, .step = 1, .block = 3}, ready);
  EXPECT_TRUE(ready.empty());
  plan->OnDelivered({.sender = 0, .receiver = 1, .step = 0, .block = 0}, ready);
  EXPECT_THAT(Each(ready, &Chunk::block), ElementsAre(0, 3));
  EXPECT_THAT(Each(ready, &Chunk::preparation), ElementsAre(10'000, 20'000));
}

TEST(Ring, PxnLeavesAServerOnTheReceiversRail) {
  const GroupLayout layout = FullServers(2, 2);
  const auto plan = AlgorithmNamed("ring_pxn").plan({ReduceScatter, 4096}, layout);
  const std::vector<Chunk> chain = Follow(*plan, layout, 0, 0);
  EXPECT_THAT(Each(chain, &Chunk::receiver), ElementsAre(1, 0, 2, 3));
  EXPECT_THAT(Each(chain, &Chunk::preparation), ElementsAre(10'000, 40'000, 10'000, 40'000));
}

TEST(Algorithms, NoChunkIsEmptyAndNoSizeOverflows) {
  const GroupLayout layout = FullServers(1, 8, 2);
  for (const Algorithm& algorithm : Algorithms()) {
    if (algorithm.kinds[0] == CollectiveKind::Barrier) continue;
    SCOPED_TRACE(algorithm.name);
    EXPECT_EQ(FirstChunk(*algorithm.plan({algorithm.kinds[0], 1}, layout)).bytes, 1);
    const std::uint64_t tebibyte = 1ULL << 40U;
    EXPECT_GE(FirstChunk(*algorithm.plan({algorithm.kinds[0], tebibyte}, layout)).bytes,
              tebibyte / 64);
  }
  EXPECT_THROW(AlgorithmNamed("spiral"), std::invalid_argument);
}

TEST(SimaiSelector, UsesNvlsOnlyWhereSimaiCan) {
  const SimaiSelector selector({.nvls = true}, "H800");
  const GroupLayout server = FullServers(1, 8, 1);
  EXPECT_EQ(selector.Select({AllReduce}, server, true).algorithm.name, "nvls");
  EXPECT_EQ(selector.Select({AllReduce}, server, false).algorithm.name, "ring");
  EXPECT_EQ(selector.Select({AllGather}, server, true).algorithm.name, "ring");
  const SimaiSelector h20({.nvls = true}, "H20");
  EXPECT_EQ(h20.Select({AllReduce}, server, true).algorithm.name, "nvls");
  EXPECT_EQ(SimaiSelector({}, "H100").Select({AllReduce}, server, true).algorithm.name, "ring");

  const auto caveat = [](const SimaiSelector& chooser, const GroupLayout& layout) {
    const Selection selection = chooser.Select({AllReduce}, layout, true);
    EXPECT_EQ(selection.algorithm.name, "ring");
    return std::string(selection.caveat);
  };
  EXPECT_THAT(caveat(SimaiSelector({.nvls = true}, "A100"), server), HasSubstr("H100"));
  EXPECT_THAT(caveat(selector, FullServers(1, 4, 1)), HasSubstr("8 or more"));
  EXPECT_THAT(caveat(selector, FullServers(2, 8)), HasSubstr("across servers"));
  EXPECT_THAT(caveat(selector, FullServers(1, 8)), HasSubstr("needs an NVSwitch"));
}

TEST(SimaiSelector, UsesPxnWhereARingChangesRailButNotForAllGather) {
  const SimaiSelector selector({.pxn = true}, "A100");
  const GroupLayout wide = FullServers(2, 8);
  EXPECT_EQ(selector.Select({AllReduce}, wide, false).algorithm.name, "ring_pxn");
  EXPECT_EQ(selector.Select({ReduceScatter}, wide, true).algorithm.name, "ring_pxn");
  EXPECT_EQ(selector.Select({AllToAll}, wide, true).algorithm.name, "direct");
  EXPECT_EQ(selector.Select({AllGather}, wide, true).algorithm.name, "ring");
  EXPECT_THAT(selector.Select({AllGather}, wide, true).caveat, HasSubstr("all-gather"));
  EXPECT_EQ(selector.Select({AllReduce}, FullServers(4, 1), true).algorithm.name, "ring");
  EXPECT_EQ(selector.Select({AllGather}, FullServers(1, 8), true).caveat, "");
}

}  // namespace
}  // namespace railyard
