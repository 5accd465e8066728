// Runs every algorithm on symbolic data, in random orders, and checks what each rank is left with.

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "astra/collectives/algorithms.h"
#include "astra/collectives/collective-run.h"
#include "astra/collectives/msccl/msccl-selector.h"
#include "tests/support/files.h"

namespace railyard {
namespace {

/// One term of a sum: a rank's input for a block.
using Term = std::pair<std::uint32_t, std::uint32_t>;
/// Sorted, with repeats, so that a term that is added twice shows.
using Sum = std::vector<Term>;

class SymbolicRun {
 public:
  SymbolicRun(const Algorithm& algorithm, const CollectiveRequest& request,
              const GroupLayout& layout, std::uint32_t seed)
      : m_request(request),
        m_ranks(layout.Size()),
        m_run(algorithm.plan(request, layout), layout.Size()),
        m_random(seed),
        m_absent(layout.Size()),
        m_memory(layout.Size() + layout.NvSwitches()),
        m_counts(m_memory.size()) {
    std::iota(m_absent.begin(), m_absent.end(), 0);
  }

  /// With `lateStarters`, a rank enters only when nothing else can happen.
  void Play(bool lateStarters) {
    while (!m_absent.empty() || !m_flights.empty()) {
      const bool enter =
          !m_absent.empty() && (m_flights.empty() || (!lateStarters && m_random() % 2 == 0));
      CollectiveOutcome outcome;
      if (enter) {
        const std::uint32_t member = TakeAny(m_absent);
        m_entered.insert(member);
        m_run.Enter(member, outcome);
      } else {
        Advance(TakeAny(m_flights), outcome);
      }
      for (const Chunk& chunk : outcome.toSend) Post(chunk);
      for (const std::uint32_t member : outcome.finished) {
        EXPECT_TRUE(m_entered.contains(member));
        EXPECT_TRUE(m_finished.insert(member).second);
      }
    }
    EXPECT_TRUE(m_run.IsOver());
    EXPECT_EQ(m_finished.size(), m_ranks);
  }

  /// A rank starts with its own input in every block; an NVSwitch starts empty.
  Sum& Block(std::uint32_t member, std::uint32_t block) {
    const Sum input = member < m_ranks ? Sum{{member, block}} : Sum{};
    return m_memory[member].try_emplace(block, input).first->second;
  }

  const Sum& Received(std::uint32_t member, std::uint32_t from) { return m_inbox[{member, from}]; }
  std::uint64_t BytesSent(std::uint32_t from, std::uint32_t to) {
    return m_bytesOfPair[{from, to}];
  }
  std::uint64_t ChunkBytes() const { return m_chunkBytes; }

  void ExpectCountsOf(const CollectivePlan& plan) const {
    EXPECT_EQ(m_bytes, plan.TotalBytes());
    for (std::uint32_t member = 0; member < m_ranks + plan.NvSwitches(); ++member) {
      EXPECT_EQ(m_counts[member].sends, plan.CountsOf(member).sends);
      EXPECT_EQ(m_counts[member].receives, plan.CountsOf(member).receives);
    }
  }

 private:
  struct Flight {
    Chunk chunk;
    Sum data;
    bool sent = false;
  };

  template <typename T>
  T TakeAny(std::vector<T>& items) {
    std::swap(items[m_random() % items.size()], items.back());
    T item = std::move(items.back());
    items.pop_back();
    return item;
  }

  void Post(const Chunk& chunk) {
    EXPECT_TRUE(chunk.sender >= m_ranks || m_entered.contains(chunk.sender));
    EXPECT_NE(chunk.sender, chunk.receiver);
    const auto relayed = m_relayed.extract({chunk.sender, chunk.channel, chunk.step, chunk.block});
    m_flights.push_back({chunk, relayed ? relayed.mapped() : Block(chunk.sender, chunk.block)});
    m_bytesOfPair[{chunk.sender, chunk.receiver}] += chunk.bytes;
    m_chunkBytes = chunk.bytes;
    m_bytes += chunk.bytes;
  }

  void Advance(Flight flight, CollectiveOutcome& outcome) {
    const Chunk chunk = flight.chunk;
    const std::uint32_t member = flight.sent ? chunk.receiver : chunk.sender;
    EXPECT_FALSE(m_finished.contains(member));
    if (flight.sent) {
      ++m_counts[member].receives;
      Store(chunk, flight.data);
      m_run.OnDelivered(chunk, outcome);
    } else {
      ++m_counts[member].sends;
      flight.sent = true;
      m_flights.push_back(std::move(flight));
      m_run.OnSent(chunk, outcome);
    }
  }

  void Store(const Chunk& chunk, const Sum& data) {
    if (chunk.action == ChunkAction::Relay) {
      m_relayed[{chunk.receiver, chunk.channel, chunk.step, chunk.block}] = data;
      return;
    }
    Sum& sum = m_request.kind == CollectiveKind::AllToAll ? m_inbox[{chunk.receiver, chunk.sender}]
                                                          : Block(chunk.receiver, chunk.block);
    if (chunk.action == ChunkAction::Copy) sum.clear();
    sum.insert(sum.end(), data.begin(), data.end());
    std::sort(sum.begin(), sum.end());
  }

  CollectiveRequest m_request;
  std::uint32_t m_ranks;
  CollectiveRun m_run;
  std::mt19937 m_random;
  std::vector<std::uint32_t> m_absent;
  std::set<std::uint32_t> m_entered;
  std::set<std::uint32_t> m_finished;
  std::vector<Flight> m_flights;
  std::vector<std::map<std::uint32_t, Sum>> m_memory;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Sum> m_inbox;
  std::map<std::array<std::uint32_t, 4>, Sum> m_relayed;
  std::vector<ChunkCounts> m_counts;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> m_bytesOfPair;
  std::uint64_t m_chunkBytes = 0;
  std::uint64_t m_bytes = 0;
};

/// What the collective's definition leaves on a member for a block; nothing if it is scratch.
std::optional<Sum> Expected(const CollectiveRequest& request, std::uint32_t ranks,
                            std::uint32_t blocks, std::uint32_t member, std::uint32_t block) {
  using enum CollectiveKind;
  const CollectiveKind kind = request.kind;
  const auto owner = static_cast<std::uint32_t>(std::uint64_t{block} * ranks / blocks);
  if (OnlyRootTakes(kind) && member != request.root) return std::nullopt;
  if ((kind == ReduceScatter || kind == Scatter) && owner != member) return std::nullopt;
  if (!request.shares.empty() && request.shares[owner] == 0) return std::nullopt;
  if (OnlyRootGives(kind)) return Sum{{request.root, block}};
  if (kind == AllGather || kind == Gather || kind == Incast) return Sum{{owner, block}};
  Sum sum;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) sum.emplace_back(rank, block);
  return sum;
}

void CheckAllToAll(SymbolicRun& run, const CollectiveRequest& request, std::uint32_t ranks) {
  for (std::uint32_t from = 0; from < ranks; ++from) {
    for (std::uint32_t to = 0; to < ranks; ++to) {
      if (from == to) continue;
      const std::uint64_t bytes =
          request.shares.empty() ? request.bytes / ranks : request.shares[from * ranks + to];
      ASSERT_EQ(run.BytesSent(from, to), bytes);
      ASSERT_EQ(run.Received(to, from), (bytes == 0 ? Sum{} : Sum{{from, to}}));
    }
  }
}

void CheckResult(SymbolicRun& run, const CollectiveRequest& request, std::uint32_t ranks,
                 std::uint32_t blocks) {
  // The blocks make up the buffer, less what rounding takes from each.
  if (request.kind != CollectiveKind::Barrier && request.shares.empty()) {
    const bool rootGivesNothing = request.kind == CollectiveKind::Incast;
    EXPECT_EQ(run.ChunkBytes(), request.bytes / (rootGivesNothing ? blocks - 1 : blocks));
  }
  if (request.kind == CollectiveKind::AllToAll) return CheckAllToAll(run, request, ranks);
  for (std::uint32_t member = 0; member < ranks; ++member) {
    for (std::uint32_t block = 0; block < blocks; ++block) {
      Sum held = run.Block(member, block);
      // In a barrier it does no harm to hear of a rank twice.
      if (request.kind == CollectiveKind::Barrier) {
        held.erase(std::unique(held.begin(), held.end()), held.end());
      }
      ASSERT_EQ(held, Expected(request, ranks, blocks, member, block).value_or(held))
          << "member " << member << ", block " << block;
    }
  }
}

void PlayAndCheck(const Algorithm& algorithm, const CollectiveRequest& request,
                  const GroupLayout& layout, std::uint32_t seed, bool lateStarters) {
  SCOPED_TRACE(::testing::Message() << algorithm.name << " " << NameOf(request.kind));
  const std::unique_ptr<CollectivePlan> plan = algorithm.plan(request, layout);
  SymbolicRun run(algorithm, request, layout, seed);
  run.Play(lateStarters);
  run.ExpectCountsOf(*plan);
  if (layout.Size() > 1) CheckResult(run, request, layout.Size(), plan->Blocks());
}

/// The server of each member.
std::vector<std::vector<std::uint32_t>> GroupShapes() {
  std::vector<std::vector<std::uint32_t>> shapes;
  for (const std::uint32_t size : {1U, 2U, 3U, 4U, 5U, 7U, 8U, 9U, 12U, 13U}) {
    for (const std::uint32_t perServer : {1U, 2U, 3U, 8U}) {
      std::vector<std::uint32_t>& servers = shapes.emplace_back();
      for (std::uint32_t member = 0; member < size; ++member) servers.push_back(member / perServer);
    }
  }
  shapes.push_back({4, 0, 4, 0, 9, 0, 9});
  shapes.push_back({1, 2, 2, 2, 2, 3, 3});
  shapes.push_back({7, 5, 3, 7, 5, 3, 3, 5, 7, 7, 5});
  return shapes;
}

TEST(SymbolicData, EveryAlgorithmLeavesTheRightContributionsOnEveryRank) {
  std::uint32_t seed = 0;
  for (const Algorithm& algorithm : Algorithms()) {
    for (const CollectiveKind kind : algorithm.kinds) {
      for (const std::vector<std::uint32_t>& servers : GroupShapes()) {
        for (const bool lateStarters : {false, true}) {
          ++seed;
          SCOPED_TRACE(::testing::Message() << "servers " << ::testing::PrintToString(servers));
          const GroupLayout layout(servers, 1 + seed % 3);
          const CollectiveRequest request{kind, 3'000'017, seed % layout.Size()};
          PlayAndCheck(algorithm, request, layout, seed, lateStarters);
          if (HasFailure()) return;
        }
      }
    }
  }
}

TEST(SymbolicData, MscclFilesLeaveTheRightContributionsOverSeveralLoops) {
  for (const auto& [name, bytes] : {std::pair("pairs", 640U << 10U), {"ring", 24U << 20U}}) {
    Settings settings;
    Log log;
    DeclareHardwareKeys(settings);
    const std::string file = std::string("configs/msccl/allreduce-") + name + "-4gpu.xml";
    settings.Declare({MscclSelector::kFilesKey, "", ""});
    settings.Assign("MSCCL_XML_FILES=" + testing::SourcePath(file).string());
    const MscclSelector selector({ChooseHardwareProfile(settings, "h100", log)}, settings);
    const CollectiveRequest request{CollectiveKind::AllReduce, bytes};
    for (std::uint32_t seed = 0; seed < 12; ++seed) {
      const GroupLayout layout({0, seed % 3 / 2, seed % 3, seed % 3 * 2}, 0);
      const Algorithm& algorithm = selector.Select(request, layout, false).algorithm;
      ASSERT_TRUE(algorithm.name.starts_with("msccl:"));
      PlayAndCheck(algorithm, request, layout, seed, seed % 2 == 0);
    }
  }
}

TEST(SymbolicData, UnevenSharesArriveAndEmptyOnesAreNotSent) {
  using enum CollectiveKind;
  std::mt19937 random(1);
  for (const CollectiveKind kind : {AllToAll, AllGather, ReduceScatter, Gather, Scatter}) {
    for (const std::vector<std::uint32_t>& servers : GroupShapes()) {
      const GroupLayout layout(servers, 0);
      std::vector<std::uint64_t> shares(servers.size() * (kind == AllToAll ? servers.size() : 1));
      for (std::uint64_t& share : shares) share = random() % 4 * 100;
      PlayAndCheck(AlgorithmNamed("direct"), {kind, 0, layout.Size() / 2, shares}, layout, 1,
                   false);
    }
  }
}

}  // namespace
}  // namespace railyard
