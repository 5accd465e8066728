#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "astra/backends/ns3/coasting/link-shares.h"

namespace railyard::coasting {
namespace {

class LinkSharesTest : public ::testing::Test {
 protected:
  static constexpr std::uint32_t kPorts = 12;

  LinkSharesTest() : m_ports(kPorts) { std::iota(m_ports.begin(), m_ports.end(), 0); }

  /// It has `flows` on each of the ports, which together ask for `load` of it.
  Sharer& Add(const std::vector<std::uint32_t>& ports, Picoseconds now = 0, double load = 1,
              std::size_t flows = 1) {
    std::vector<Demand>& demands = m_demands.emplace_back();
    for (const std::uint32_t port : ports)
      demands.push_back({port, std::vector<std::uint32_t>(flows), load});
    Sharer& sharer = m_sharers.emplace_back(Sharer{m_ports, demands});
    m_shares.Add(sharer, now);
    return sharer;
  }

  std::vector<std::uint32_t> m_ports;
  std::deque<std::vector<Demand>> m_demands;
  std::deque<Sharer> m_sharers;
  LinkShares m_shares{kPorts};
};

/// Progressive filling: all rates rise together, and those that meet a full port stop.
std::vector<double> MaxMinRates(const std::vector<Sharer*>& sharers, std::uint32_t ports) {
  constexpr double kStep = 1e-4;
  std::vector<double> rates(sharers.size());
  std::vector<double> used(ports);
  for (bool hasRisen = true; hasRisen;) {
    hasRisen = false;
    for (std::size_t i = 0; i < sharers.size(); ++i) {
      if (std::ranges::any_of(sharers[i]->demands,
                              [&](const Demand& demand) { return used[demand.port] >= 1; }))
        continue;
      for (const Demand& demand : sharers[i]->demands) used[demand.port] += kStep;
      rates[i] += kStep;
      hasRisen = true;
    }
  }
  return rates;
}

TEST_F(LinkSharesTest, FlowsGetEqualSharesAndTheModestKeepTheirs) {
  const Sharer& modest = Add({0}, 0, 0.1);
  const Sharer& single = Add({0});
  const Sharer& twin = Add({0}, 0, 1, 2);
  EXPECT_EQ(modest.fairPace, 1);
  EXPECT_TRUE(modest.isExposed);
  EXPECT_NEAR(single.fairPace, 0.3, 1e-9);
  EXPECT_NEAR(twin.fairPace, 0.6, 1e-9);
}

TEST_F(LinkSharesTest, APortThatIsJustFullExposesNobody) {
  EXPECT_FALSE(Add({0}, 0, 0.5).isExposed);
  EXPECT_FALSE(Add({0}, 0, 0.5).isExposed);
}

TEST_F(LinkSharesTest, AGainPricesThePastAndTheFuture) {
  Sharer& first = Add({0}, 0);
  Sharer& second = Add({0}, 100);
  first.MeterUntil(300);
  EXPECT_EQ(first.lostTime, 0);
  first.SetGain(0.8);
  EXPECT_NEAR(first.lostTime, 200 * (1 - 0.4), 1e-9);
  m_shares.Remove(second, 400);
  first.MeterUntil(1000);
  EXPECT_NEAR(first.lostTime, 300 * (1 - 0.4), 1e-9);
}

class RandomShares : public LinkSharesTest, public ::testing::WithParamInterface<unsigned> {};

TEST_P(RandomShares, StayMaxMinFairAsSharersComeAndGo) {
  std::mt19937 random(GetParam());
  std::vector<Sharer*> present;
  for (Picoseconds now = 0; now < 60; ++now) {
    if (present.size() > 3 && random() % 3 == 0) {
      std::ranges::shuffle(present, random);
      m_shares.Remove(*present.back(), now);
      present.pop_back();
    } else {
      std::vector<std::uint32_t> ports = m_ports;
      std::ranges::shuffle(ports, random);
      ports.resize(1 + random() % 3);
      present.push_back(&Add(ports, now));
    }
    const std::vector<double> rates = MaxMinRates(present, kPorts);
    for (std::size_t i = 0; i < present.size(); ++i)
      ASSERT_NEAR(present[i]->fairPace, rates[i], 0.01 * rates[i]) << "at " << now;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomShares, ::testing::Range(1U, 9U));

}  // namespace
}  // namespace railyard::coasting
