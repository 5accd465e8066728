#include "astra/workload/traces/cut-splits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "common/percentile.h"

namespace railyard {
namespace {

/// What a member sends to each of the others, or receives from each.
struct Shares {
  /// Empty if they are even.
  std::span<std::uint64_t> bytes;
  std::uint64_t total = 0;
  std::uint64_t elementBytes = 1;
  bool countRows = false;

  bool IsCut() const { return std::ranges::count(bytes, kCutShare) > 0; }

  std::uint64_t Listed() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t share : bytes) sum += share == kCutShare ? 0 : share;
    return sum;
  }

  std::uint64_t ElementsLeft() const { return (total - std::min(Listed(), total)) / elementBytes; }
};

struct ExchangeMember {
  std::uint32_t place = 0;
  Shares in;
  Shares out;
};

/// The members of one all-to-all that have a trace.
using Exchange = std::vector<ExchangeMember>;

/// The width of a row if each share that is missing were the median of those listed; 0 if none is.
double LikelyRowWidth(const Shares& shares) {
  std::vector<double> listed;
  for (const std::uint64_t share : shares.bytes) {
    if (share != kCutShare) listed.push_back(static_cast<double>(share));
  }
  if (shares.Listed() == 0) return 0;
  const auto missing = static_cast<double>(shares.bytes.size() - listed.size());
  return static_cast<double>(shares.total) /
         (static_cast<double>(shares.Listed()) + missing * PercentileOfUnsorted(listed, 50));
}

/// The divisor of `number`, up to `most`, whose ratio to `target` is nearest to 1.
std::uint64_t NearestDivisor(std::uint64_t number, std::uint64_t most, double target) {
  constexpr std::uint64_t kMostTrials = 1 << 16;
  const auto distance = [&](std::uint64_t divisor) {
    return std::abs(std::log(static_cast<double>(divisor) / target));
  };
  std::uint64_t nearest = 1;
  for (std::uint64_t trial = 1; trial <= kMostTrials && trial * trial <= number; ++trial) {
    if (number % trial != 0) continue;
    for (const std::uint64_t divisor : {trial, number / trial}) {
      if (divisor <= most && distance(divisor) < distance(nearest)) nearest = divisor;
    }
  }
  return nearest;
}

/// A row's width divides every total, and leaves room for the listed rows. A large share that was
/// cut out makes it look wider, so of the senders' and the receivers' view the narrower counts.
std::uint64_t RowWidthOf(const Exchange& exchange) {
  std::uint64_t divisible = 0;
  std::uint64_t most = kLargestTraceMessageBytes;
  auto likely = static_cast<double>(most);
  for (const auto side : {&ExchangeMember::in, &ExchangeMember::out}) {
    std::vector<double> widths;
    for (const ExchangeMember& member : exchange) {
      const Shares& shares = member.*side;
      divisible = std::gcd(divisible, shares.total / shares.elementBytes);
      const double width = shares.countRows ? LikelyRowWidth(shares) : 0;
      if (width == 0) continue;
      widths.push_back(width);
      most = std::min(most, shares.total / shares.Listed());
    }
    if (!widths.empty()) likely = std::min(likely, PercentileOfUnsorted(widths, 50));
  }
  return most == kLargestTraceMessageBytes ? 1 : NearestDivisor(divisible, most, likely);
}

void ScaleRows(Exchange& exchange) {
  const std::uint64_t width = RowWidthOf(exchange);
  for (ExchangeMember& member : exchange) {
    for (const Shares& shares : {member.in, member.out}) {
      for (std::uint64_t& share : shares.bytes) {
        if (shares.countRows && share != kCutShare) share *= width;
      }
    }
  }
}

/// Gives each cut share on one side what the peer has for it on the other.
void CopyFromPeers(Exchange& exchange, std::size_t size, Shares ExchangeMember::*side,
                   Shares ExchangeMember::*opposite) {
  for (ExchangeMember& member : exchange) {
    const std::span<std::uint64_t> own = (member.*side).bytes;
    for (const ExchangeMember& peer : exchange) {
      if (own.empty() || own[peer.place] != kCutShare) continue;
      const Shares& theirs = peer.*opposite;
      own[peer.place] = theirs.bytes.empty() ? theirs.total / size : theirs.bytes[member.place];
    }
  }
}

/// Divides what is left of the total among the cut shares, in proportion to the elements that each
/// peer has `unclaimed`, which it takes from them. Without those, evenly.
void DivideRest(const Shares& shares, std::span<std::uint64_t> unclaimed) {
  std::vector<std::size_t> places;
  std::uint64_t weight = 0;
  for (std::size_t place = 0; place < shares.bytes.size(); ++place) {
    if (shares.bytes[place] != kCutShare) continue;
    places.push_back(place);
    if (!unclaimed.empty()) weight += unclaimed[place];
  }
  const bool isEven = weight == 0;
  if (isEven) weight = places.size();
  std::uint64_t left = shares.ElementsLeft();
  for (const std::size_t place : places) {
    const std::uint64_t own = isEven ? 1 : unclaimed[place];
    const double fraction = own == 0 ? 0 : static_cast<double>(own) / static_cast<double>(weight);
    const auto elements =
        static_cast<std::uint64_t>(std::llround(static_cast<double>(left) * fraction));
    shares.bytes[place] = elements * shares.elementBytes;
    left -= elements;
    weight -= own;
    if (!isEven) unclaimed[place] -= std::min(elements, own);
  }
}

void CompleteExchange(Exchange& exchange, std::size_t size) {
  ScaleRows(exchange);
  CopyFromPeers(exchange, size, &ExchangeMember::in, &ExchangeMember::out);
  CopyFromPeers(exchange, size, &ExchangeMember::out, &ExchangeMember::in);
  std::vector<std::uint64_t> unclaimed;
  if (exchange.size() == size) {
    unclaimed.resize(size);
    for (const ExchangeMember& member : exchange) {
      unclaimed[member.place] = member.out.ElementsLeft();
    }
  }
  for (const ExchangeMember& member : exchange) DivideRest(member.in, unclaimed);
  CopyFromPeers(exchange, size, &ExchangeMember::out, &ExchangeMember::in);
  for (const ExchangeMember& member : exchange) DivideRest(member.out, {});
}

Shares SharesOf(RankTrace& trace, const TraceEntry& entry, ListRange split, std::int64_t bytes) {
  Shares shares{.bytes = std::span(trace.lists).subspan(split.begin, split.size),
                .total = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0)),
                .elementBytes = entry.elementBytes};
  shares.countRows = entry.splitsCountRows && shares.IsCut();
  return shares;
}

/// By the group's size, name and first member, and the turn among its all-to-alls. Groups that were
/// split from one share a name.
using Exchanges =
    std::map<std::tuple<std::size_t, std::string_view, std::uint32_t, std::size_t>, Exchange>;

void AddExchangesOf(RankTrace& trace, Exchanges& exchanges) {
  std::vector<std::size_t> turns(trace.groups.size());
  for (const TraceEntry& entry : trace.entries) {
    if (!entry.operation->Is(CollectiveKind::AllToAll)) continue;
    const TraceGroup& group = trace.groups[entry.group];
    const std::size_t turn = turns[entry.group]++;
    ExchangeMember member{.place = trace.rank.value_or(0),
                          .in = SharesOf(trace, entry, entry.inSplit, entry.inBytes),
                          .out = SharesOf(trace, entry, entry.outSplit, entry.outBytes)};
    if (!group.members.empty()) {
      member.place = static_cast<std::uint32_t>(std::ranges::find(group.members, member.place) -
                                                group.members.begin());
    }
    const auto [shorter, longer] = std::minmax(entry.inSplit.size, entry.outSplit.size);
    const std::size_t size = longer > 0 ? longer : group.size;
    if (member.place < size && (shorter == 0 || shorter == size)) {
      exchanges[{size, group.name, group.RankAt(0), turn}].push_back(member);
    } else {
      DivideRest(member.in, {});
      DivideRest(member.out, {});
    }
  }
}

}  // namespace

void CompleteSplits(std::span<RankTrace> traces, Log& log) {
  const auto cut = std::ranges::find_if(traces, [](const RankTrace& trace) {
    return std::ranges::count(trace.lists, kCutShare) > 0;
  });
  if (cut == traces.end()) return;
  log.Warn(Location{cut->source}.Say(
      "the profiler has cut short the splits of all-to-alls among over 30 ranks; shares that "
      "neither the sender nor the receiver lists are estimated from the ranks' totals"));
  Exchanges exchanges;
  for (RankTrace& trace : traces) AddExchangesOf(trace, exchanges);
  for (auto& [key, exchange] : exchanges) CompleteExchange(exchange, std::get<0>(key));
}

}  // namespace railyard
