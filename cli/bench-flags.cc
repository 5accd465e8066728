#include "cli/bench-flags.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "cli/flags/flag-values.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint64_t kMostBenchSize = 1ULL << 40U;
/// PARAM's default, both for warm-up and for timed iterations.
constexpr std::uint32_t kParamIterations = 5;

BenchCollective ReadBenchCollective(Fields& names) {
  std::vector<std::string> known;
  for (const BenchCollective& collective : BenchCollectives()) {
    if (WithoutSeparators(collective.name) == WithoutSeparators(names.Peek())) {
      names.Word("the collective");
      return collective;
    }
    known.emplace_back(collective.name);
  }
  return BenchCollectives()[names.Choice("the collective", known)];
}

std::uint64_t ReadBenchSize(Fields& value) {
  const std::uint64_t bytes = value.Bytes("the size");
  if (bytes > kMostBenchSize)
    value.Fail(fmt::format("the size is {} bytes, expected at most 1024G", bytes));
  return bytes;
}

class BenchSpecReader {
 public:
  BenchSpecReader(const CommandLine& line, ParamOptions& options)
      : m_line(line), m_options(options) {}

  BenchSpec Read(const NetworkApi& network) {
    const std::uint32_t gpus = network.GetCluster().ranks;
    if (gpus == 0) throw InputError("the topology has no GPU, expected at least one");
    m_spec.ranks = CountOf("--ranks", "the number of ranks", gpus, 1, gpus);
    m_spec.dataTypes = m_options.dataTypes;
    m_spec.meetsInBarrier = network.MovesData();
    ReadCollectives();
    ReadGroups();
    if (m_line.Has("--pt2pt")) {
      ReadPairs();
    } else {
      m_spec.sources = ReadPeersOfRoot("--src-ranks", CollectiveKind::Incast);
      m_spec.destinations = ReadPeersOfRoot("--dst-ranks", CollectiveKind::Multicast);
    }
    ReadSplits();
    ReadSizes();
    // Only a blocking all-to-all can be quantised.
    if (WantsNcclTestsTable(m_line) && !m_line.Has("--z") && !m_options.quantisation.IsOn()) {
      m_options.blocking = false;
    }
    ReadRepeats(network.MovesData());
    ReadQuantisation();
    return std::move(m_spec);
  }

 private:
  std::uint32_t CountOf(std::string_view flag, std::string_view what, std::uint32_t usual,
                        std::uint32_t least, std::uint32_t most = 1'000'000) const {
    return CountOfFlag(m_line, flag, least, most, what).value_or(usual);
  }

  Location Where(std::string_view flag) const { return m_line.Values(flag).back().Where(); }

  void IdleUnless(bool used, std::string_view flag) {
    if (!used && m_line.Has(flag)) m_options.idleFlags.push_back(Where(flag).source);
  }

  template <typename Test>
  bool AnyCollective(Test test) const {
    return std::any_of(m_spec.collectives.begin(), m_spec.collectives.end(), test);
  }

  void ReadCollectives() {
    Fields names = ItemsOf(m_line.Value("--collective").value_or(Fields::Of("all_reduce", {})));
    // PARAM itself stores --pt2pt as this collective, and scripts name it so.
    if (m_line.Has("--pt2pt") && names.Peek() == "pt2pt") return;
    do {
      m_spec.collectives.push_back(ReadBenchCollective(names));
    } while (!names.AtEnd());
    if (m_line.Has("--pt2pt")) m_spec.collectives.clear();
    IdleUnless(!m_spec.collectives.empty(), "--collective");
  }

  void ReadGroups() {
    m_spec.groups = CountOf("--multi-comms", "the number of groups", 1, 1, m_spec.ranks);
    m_spec.root = CountOf("--root", "the root", 0, 0, m_spec.ranks / m_spec.groups - 1);
    IdleUnless(!m_spec.collectives.empty(), "--multi-comms");
    if (AnyCollective([](const BenchCollective& each) { return each.sendsToNext; })) {
      ExpectOneGroup("--collective");
    }
    IdleUnless(
        AnyCollective([](const BenchCollective& collective) { return IsRooted(collective.kind); }),
        "--root");
  }

  std::vector<std::uint32_t> RanksOf(std::string_view flag,
                                     std::vector<std::uint32_t> usual) const {
    if (!m_line.Has(flag)) return usual;
    Fields items = ItemsOf(m_line.Values(flag).back());
    return ReadRankList(items, m_spec.ranks);
  }

  void ExpectOneGroup(std::string_view flag) const {
    if (m_spec.groups > 1)
      throw InputError(Where(flag), "--multi-comms makes several groups, expected one");
  }

  void ReadPairs() {
    Fields pattern = m_line.Values("--pt2pt").back();
    const bool oneToOne = pattern.Choice("the pattern", {"one2one", "pairwise"}) == 0;
    if (m_spec.ranks < 2) pattern.Fail("there is one rank, expected at least two");
    const std::vector<std::uint32_t>& sources = m_spec.sources = RanksOf("--src-ranks", {0});
    const std::vector<std::uint32_t>& destinations = m_spec.destinations =
        RanksOf("--dst-ranks", {1});
    if (sources.size() != destinations.size() || (oneToOne && sources.size() > 1)) {
      pattern.Fail(fmt::format("--src-ranks has {} and --dst-ranks {}, expected {}", sources.size(),
                               destinations.size(),
                               oneToOne ? "a single rank in each for one2one"
                                        : "an equal number of ranks in each for pairwise"));
    }
    const auto both = std::find_first_of(sources.begin(), sources.end(), destinations.begin(),
                                         destinations.end());
    if (both != sources.end()) {
      pattern.Fail(fmt::format(
          "rank {} is in both --src-ranks and --dst-ranks, expected distinct ranks", *both));
    }
  }

  std::vector<std::uint32_t> ReadPeersOfRoot(std::string_view flag, CollectiveKind kind) {
    std::vector<std::uint32_t> peers = RanksOf(flag, {});
    const bool used = AnyCollective([&](const BenchCollective& each) { return each.kind == kind; });
    IdleUnless(used, flag);
    if (!used || peers.empty()) return {};
    ExpectOneGroup(flag);
    std::erase(peers, m_spec.root);
    if (peers.empty())
      throw InputError(Where(flag), "only the root is listed, expected another rank");
    return peers;
  }

  std::vector<std::uint64_t> ReadSplit(std::string_view flag, bool BenchCollective::*takesIt,
                                       std::string_view takers) const {
    if (!m_line.Has(flag)) return {};
    Fields items = ItemsOf(m_line.Values(flag).back());
    if (!AnyCollective([&](const BenchCollective& each) { return each.*takesIt; })) {
      items.Fail(fmt::format("no collective here takes this split, expected {}", takers));
    }
    ExpectOneGroup(flag);
    if (items.Left() != m_spec.ranks) {
      items.Fail(fmt::format("the split has {} counts, expected one for each of the {} ranks",
                             items.Left(), m_spec.ranks));
    }
    std::vector<std::uint64_t> split;
    while (!items.AtEnd())
      split.push_back(items.Count("the number of elements", 0, kMostBenchSize / m_spec.ranks));
    return split;
  }

  void ReadSplits() {
    m_spec.inputSplit =
        ReadSplit("--i", &BenchCollective::takesInputSplit, "all_to_allv or reduce_scatter_v");
    m_spec.outputSplit =
        ReadSplit("--o", &BenchCollective::takesOutputSplit, "all_to_allv or all_gather_v");
    IdleUnless(m_spec.inputSplit.empty() || AnyCollective([](const BenchCollective& each) {
                 return each.takesOutputSplit && !each.takesInputSplit;
               }),
               "--o");
    m_spec.leavesOutNextRank =
        m_line.Has("--include-0B") && m_spec.ranks > 1 && !HasSplit() &&
        AnyCollective([](const BenchCollective& each) { return each.name == "all_to_allv"; });
    IdleUnless(m_spec.leavesOutNextRank, "--include-0B");
    if (m_spec.leavesOutNextRank) ExpectOneGroup("--include-0B");
  }

  bool HasSplit() const { return m_line.Has("--i") || m_line.Has("--o"); }

  bool HasOnlyBarriers() const {
    return !m_spec.collectives.empty() && !AnyCollective([](const BenchCollective& each) {
      return each.kind != CollectiveKind::Barrier;
    });
  }

  void ReadSizes() {
    if (m_line.Has("--ss")) {
      Fields items = ItemsOf(m_line.Values("--ss").back());
      do {
        m_spec.sizes.push_back(ReadBenchSize(items));
      } while (!items.AtEnd());
    }
    SizeRange& range = m_spec.range;
    if (auto begin = m_line.Value("--b")) range.beginBytes = ReadBenchSize(*begin);
    range.endBytes = std::max(range.endBytes, range.beginBytes);
    if (auto end = m_line.Value("--e")) range.endBytes = ReadBenchSize(*end);
    if (auto step = m_line.Value("--sb")) range.stepBytes = ReadBenchSize(*step);
    range.factor = CountOf("--f", "the factor", 2, 1);

    const bool usesSizes = !HasSplit() && !HasOnlyBarriers();
    const bool usesRange = usesSizes && m_spec.sizes.empty();
    if (usesRange) CheckRange();
    IdleUnless(usesSizes, "--ss");
    for (const char* flag : {"--b", "--e", "--sb"}) IdleUnless(usesRange, flag);
    IdleUnless(usesRange && range.stepBytes == 0, "--f");
  }

  void CheckRange() {
    SizeRange& range = m_spec.range;
    if (range.endBytes < range.beginBytes) {
      throw InputError(Where("--e"),
                       fmt::format("the sweep ends at {} bytes, expected at least the {} of --b",
                                   range.endBytes, range.beginBytes));
    }
    if (range.factor == 1 && range.stepBytes == 0) {
      if (range.endBytes > range.beginBytes) {
        throw InputError(Where("--f"), "a factor of 1 never reaches --e, expected 2 or more");
      }
      range.factor = 2;
    }
    for (const DataType& type : m_spec.dataTypes) {
      if (range.stepBytes % type.bytes == 0) continue;
      throw InputError(Where("--sb"),
                       fmt::format("the step is {} bytes, expected a multiple of the {} of a {}",
                                   range.stepBytes, type.bytes, type.name));
    }
  }

  /// A simulation has nothing to warm up and no noise to average, so unless it is told otherwise
  /// it repeats only what must run back to back.
  void ReadRepeats(bool runsForReal) {
    const bool pairs = m_spec.collectives.empty();
    const bool backToBack = !m_options.blocking && !pairs;
    BenchRepeats& repeats = m_spec.repeats;
    repeats = {.timed = runsForReal || backToBack ? kParamIterations : 1,
               .blocking = m_options.blocking};
    if (backToBack && WantsNcclTestsTable(m_line)) repeats = BenchRepeats::OfNcclTests();
    // A count that is given is run in full.
    if (runsForReal || m_line.Has("--n")) repeats.extrapolates = false;
    repeats.warmUp =
        CountOf("--w", "the number of iterations", runsForReal ? kParamIterations : 0, 0);
    repeats.timed = CountOf("--n", "the number of iterations", repeats.timed, 1);
    repeats.collectivesEach = CountOf("--num-coll", "the number of collectives", 1, 1);
    repeats.window = CountOf("--window", "the number of messages", repeats.window, 1);
    IdleUnless(pairs, "--window");
    IdleUnless(!pairs, "--num-coll");
    IdleUnless(!pairs, "--z");
  }

  void ReadQuantisation() {
    m_spec.quantisation = m_options.quantisation;
    if (!m_spec.quantisation.IsOn()) return;
    // PARAM's sweeps quantise every size.
    if (!m_line.Has("--quant-threshold")) m_spec.quantisation.thresholdElements = 0;
    const auto refuse = [&](std::string_view found, std::string_view expected) {
      throw InputError(Where("--bitwidth"),
                       fmt::format("{} cannot be quantised, expected {}", found, expected));
    };
    constexpr std::string_view kCovered = "all_reduce, reduce or an all-to-all";
    if (m_spec.collectives.empty()) refuse("--pt2pt", kCovered);
    for (const DataType& type : m_spec.dataTypes) {
      if (!type.IsFloat32()) refuse(type.name, "float32");
    }
    for (const BenchCollective& collective : m_spec.collectives) {
      if (!Quantisation::Covers(collective.kind) || collective.sendsToNext) {
        refuse(collective.name, kCovered);
      }
    }
    const bool hasRows = AnyCollective(
        [](const BenchCollective& each) { return each.kind == CollectiveKind::AllToAll; });
    if (hasRows && !m_options.blocking) refuse("a non-blocking all-to-all", "--z 1");
    IdleUnless(hasRows, "--quant-a2a-embedding-dim");
    IdleUnless(
        AnyCollective([](const BenchCollective& each) { return each.name == "all_to_allv"; }),
        "--quant-threshold");
  }

  const CommandLine& m_line;
  ParamOptions& m_options;
  BenchSpec m_spec;
};

}  // namespace

void DeclareBenchSpecFlags(CommandLine& line) {
  std::vector<std::string> names;
  for (const BenchCollective& collective : BenchCollectives()) names.emplace_back(collective.name);
  line.Add({{"--collective", "--collectives"},
            "LIST",
            JoinAsList(names, "or") + " (default all_reduce)"});
  line.Add({{"--ranks"}, "N", "runs on the first N GPUs (default: all)"});
  line.Add({{"--b", "--begin-size"}, "SIZE", "the first size in bytes, such as 4K (default 8)"});
  line.Add({{"--e", "--end-size"}, "SIZE", "the largest size (default 64)"});
  line.Add({{"--f"}, "N", "the factor between sizes (default 2)"});
  line.Add({{"--sb"}, "SIZE", "a step between sizes, in place of the factor"});
  line.Add({{"--ss", "--sizes"}, "LIST", "the sizes, in place of a range"});
  line.Add({{"--i", "--in-split"}, "LIST", "the elements that a rank has for each rank"});
  line.Add({{"--o", "--out-split"}, "LIST", "the elements that a rank gets from each rank"});
  line.Add({{"--include-0B"}, "", "in all_to_allv, each rank sends nothing to the next"});
  line.Add({{"--n", "--num_iters"},
            "N",
            "timed iterations (default 5; 1 in a blocking simulation; 20 as nccl-tests)"});
  line.Add({{"--w"}, "N", "warm-up iterations (default 5; 0 in a simulation)"});
  line.Add(
      {{"--num-coll", "--num-coll-per-iteration"}, "N", "collectives in an iteration (default 1)"});
  line.Add({{"--root"}, "N", "the root's place in its group (default 0)"});
  line.Add({{"--multi-comms"}, "K", "runs K groups at once, with rank r in group r mod K"});
  line.Add({{"--pt2pt"}, "one2one|pairwise", "measures pairs of ranks, in place of a collective"});
  line.Add({{"--src-ranks"},
            "RANKS",
            "such as 0,2 or 0:7: the senders of --pt2pt (default 0) or incast (default all)"});
  line.Add({{"--dst-ranks"},
            "RANKS",
            "the receivers of --pt2pt (default 1) or multicast (default all)"});
  line.Add({{"--window"}, "N", "the messages that --pt2pt posts together (default 100)"});
  line.Add({{"--format"}, "param|nccl-tests", "whose table and timing it has (default param)"});
}

bool WantsNcclTestsTable(const CommandLine& line) {
  auto format = line.Value("--format");
  if (!format || format->Choice("the format", {"param", "nccl-tests"}) == 0) return false;
  if (line.Has("--pt2pt")) format->Fail("nccl-tests has no table for --pt2pt, expected param");
  return true;
}

BenchSpec ReadBenchSpec(const CommandLine& line, const NetworkApi& network, ParamOptions& options) {
  return BenchSpecReader(line, options).Read(network);
}

}  // namespace railyard
