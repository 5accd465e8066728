#include <numeric>
#include <stdexcept>

#include <gtest/gtest.h>

#include "astra/backends/ns3/coasting/policy.h"

namespace railyard::coasting {
namespace {

using Choice = Policy::Choice;

/// Two collectives on all its ranks, of which only the size is known.
class JobOfSize final : public EpisodeSource {
 public:
  JobOfSize(std::uint32_t ranks, std::uint64_t bytes) : m_ranks(ranks), m_bytes(bytes) {
    std::iota(m_ranks.begin(), m_ranks.end(), 0);
  }

  std::uint64_t PlannedBytes() const override { return m_bytes; }
  std::vector<Episode> DistinctEpisodes() const override {
    const Episode episode{.endpoints = m_ranks,
                          .ranks = static_cast<std::uint32_t>(m_ranks.size())};
    return {episode, episode};
  }
  GroupCollective CopyOf(const Episode& /*episode*/) const override {
    throw std::logic_error("no plan");
  }
  void Execute(const Episode& /*episode*/, std::uint32_t /*place*/) override {
    throw std::logic_error("no plan");
  }

 private:
  std::vector<std::uint32_t> m_ranks;
  std::uint64_t m_bytes;
};

bool Coasts(Choice choice, std::uint32_t ranks, std::uint64_t packets,
            SpeedUps speedUps = {.fastForward = true}) {
  constexpr std::uint32_t kPayloadBytes = 4096;
  Log log;
  return Policy(choice, speedUps, log)
      .Wants(JobOfSize(ranks, packets * kPayloadBytes), kPayloadBytes);
}

TEST(CoastingPolicy, AutoNeedsBothManyPacketsAndManyRanks) {
  EXPECT_TRUE(Coasts(Choice::Auto, 512, 2'000'000'000));
  EXPECT_FALSE(Coasts(Choice::Auto, 511, 900'000'000'000));
  EXPECT_FALSE(Coasts(Choice::Auto, 4096, 1'999'999'999));
}

TEST(CoastingPolicy, TheUserDecidesButOnlyUnderFastForward) {
  EXPECT_TRUE(Coasts(Choice::On, 2, 1));
  EXPECT_FALSE(Coasts(Choice::Off, 4096, 900'000'000'000));
  EXPECT_FALSE(Coasts(Choice::On, 4096, 900'000'000'000, {}));
}

}  // namespace
}  // namespace railyard::coasting
