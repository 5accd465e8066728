#include "ns3/fabric-topology-file.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "common/log.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace ns3 {
namespace {

using railyard::Fields;

bool IsNumeral(const std::string& word) {
  return railyard::ParseNumber(word).has_value();
}

/// Forks of the HPCC simulator add numbers to its header, so the count of fields does not tell.
bool IsSimaiHeader(const std::vector<std::string>& words) {
  constexpr std::ptrdiff_t kCounts = 5;
  const auto gpuType = std::find_if_not(words.begin(), words.end(), IsNumeral);
  return gpuType != words.end() && gpuType - words.begin() == kCounts;
}

/// Tells a link from a list of ids, and from the prose that often ends a file.
bool LooksLikeLink(const Fields& line) {
  const std::vector<std::string>& words = line.Words();
  if (words.size() < 4 || !IsNumeral(words[0]) || !IsNumeral(words[1])) return false;
  const auto rateBps = railyard::ParseRateBps(words[2]);
  return rateBps && (*rateBps >= kSlowestFabricLinkBps || !IsNumeral(words[3]));
}

/// ns3-datacenter counts the ToRs before the links. Other forks put their own numbers after the
/// links, so it takes a third number that is too small for the links that follow.
bool CountsTors(const std::vector<std::string>& header, const railyard::TextReader& reader) {
  if (header.size() < 4 || !std::all_of(header.begin(), header.begin() + 4, IsNumeral))
    return false;
  const auto number = [&](std::size_t i) { return railyard::ParseNumber(header[i]).value_or(0); };
  if (number(2) > number(1) || number(3) <= number(2)) return false;
  railyard::TextReader rest = reader;
  std::uint32_t links = 0;
  while (const std::optional<Fields> line = rest.NextLine()) {
    if (LooksLikeLink(*line) && ++links > number(2)) return true;
  }
  return false;
}

class TopologyFileReader {
 public:
  TopologyFileReader(const std::string& path, railyard::Log& log) : m_reader(path), m_log(log) {}

  FabricTopology Read() && {
    ReadHeader();
    m_line = m_reader.NextLine();
    ReadSwitchIds();
    ReadLinks();
    WarnOfSurplusLinks();
    CheckUnlinkedNodes();
    return std::move(m_topology);
  }

 private:
  void ReadHeader() {
    Fields header = m_reader.RequireLine("a header such as '45 8 4 9 72 A100' or '66 1 65'");
    m_header = header.Where();
    const bool simai = IsSimaiHeader(header.Words());
    const std::uint32_t nodes = header.Count32("the number of nodes", 1, kMostFabricNodes);
    if (simai) {
      m_topology.gpusPerServer = header.Count32("the number of GPUs in a server", 1, nodes);
      m_nvSwitches = header.Count32("the number of NVSwitches", 0, nodes - 1);
    }
    m_switches = header.Count32("the number of switches", 0, nodes - 1 - m_nvSwitches);
    const bool countsTors = !simai && CountsTors(header.Words(), m_reader);
    if (countsTors) header.Count32("the number of ToRs");
    m_links = header.Count32("the number of links", 0, kMostFabricLinks);
    if (simai) m_topology.gpuType = header.Word("the GPU type");
    if (!header.AtEnd()) {
      m_log.Warn(m_header.Say(fmt::format(
          "the header is read as {}; the fields from {} on are ignored",
          simai        ? "SimAI's (nodes, GPUs in a server, NVSwitches, switches, links, GPU type)"
          : countsTors ? "ns3-datacenter's (nodes, switches, ToRs, links)"
                       : "HPCC's (nodes, switches, links)",
          railyard::Quoted(header.Peek()))));
    }
    m_topology.nodes.assign(nodes, FabricNodeKind::Host);
  }

  std::uint32_t ReadNodeId(std::string_view what) {
    return m_line->Count32(what, 0, static_cast<std::uint32_t>(m_topology.nodes.size() - 1));
  }

  bool AtIdLine(bool idsAreDue) const {
    if (!m_line || LooksLikeLink(*m_line)) return false;
    return idsAreDue || std::all_of(m_line->Words().begin(), m_line->Words().end(), IsNumeral);
  }

  void ReadSwitchIds() {
    const std::uint32_t declared = m_nvSwitches + m_switches;
    std::uint32_t listed = 0;
    railyard::Location lastLine = m_header;
    for (; AtIdLine(listed < declared); m_line = m_reader.NextLine()) {
      lastLine = m_line->Where();
      for (; !m_line->AtEnd() && (listed < declared || IsNumeral(std::string(m_line->Peek())));
           ++listed) {
        ReadSwitchId(listed < m_nvSwitches ? FabricNodeKind::NvSwitch : FabricNodeKind::Switch);
      }
    }
    if (listed == declared) return;
    const std::string mismatch =
        fmt::format("{} switch ids are listed, but the header declares {}", listed, declared);
    if (listed < declared) throw railyard::InputError(lastLine, mismatch);
    if (listed == m_topology.nodes.size()) {
      throw railyard::InputError(lastLine, mismatch + ", and no node is left to be a GPU");
    }
    m_log.Warn(lastLine.Say(mismatch + "; all of them are taken as switches"));
  }

  void ReadSwitchId(FabricNodeKind kind) {
    const std::uint32_t id = ReadNodeId("a switch id");
    if (m_topology.nodes[id] != FabricNodeKind::Host) {
      m_line->Fail(fmt::format("switch id {} is listed twice, expected each id once", id));
    }
    m_topology.nodes[id] = kind;
  }

  void ReadLinks() {
    for (; m_topology.links.size() < m_links; m_line = m_reader.NextLine()) {
      if (!m_line) {
        throw railyard::InputError(
            m_reader.Where(),
            fmt::format("the file ends after {} links, but the header declares {}",
                        m_topology.links.size(), m_links));
      }
      m_topology.links.push_back(ReadLink());
    }
  }

  FabricLink ReadLink() {
    // The link's number shows when prose has been reached because the header declares too many.
    FabricLink link;
    link.a = ReadNodeId(
        fmt::format("the first node of link {} of {}", m_topology.links.size() + 1, m_links));
    link.b = ReadNodeId("the link's second node");
    if (link.a == link.b) {
      m_line->Fail(fmt::format("the link joins node {} to itself, expected two nodes", link.a));
    }
    link.rateBps = m_line->RateBps("the link's rate", kSlowestFabricLinkBps);
    link.delayPs =
        m_line->Duration("the link's delay", railyard::kSecond, kLongestFabricLinkDelayPs);
    if (m_line->AtEnd()) {
      WarnOnce(m_warnedOfNoLoss, "links without a loss probability are taken as lossless");
    } else {
      link.lossProbability = m_line->Probability("the link's loss probability");
    }
    if (!m_line->AtEnd()) {
      WarnOnce(m_warnedOfExtraFields, "fields after a link's loss probability are ignored");
    }
    return link;
  }

  void WarnOnce(bool& warned, std::string_view message) {
    if (!std::exchange(warned, true)) m_log.Warn(m_line->Where().Say(message));
  }

  void WarnOfSurplusLinks() {
    std::size_t surplus = 0;
    railyard::Location first;
    for (; m_line; m_line = m_reader.NextLine()) {
      if (LooksLikeLink(*m_line) && surplus++ == 0) first = m_line->Where();
    }
    if (surplus == 0) return;
    m_log.Warn(first.Say(fmt::format(
        "the header declares {} links, so the {} from here on are ignored", m_links, surplus)));
  }

  /// A few spare nodes are harmless. Thousands come from a wrong count, and would cost memory.
  void CheckUnlinkedNodes() {
    constexpr std::ptrdiff_t kMostUnlinked = 1'000;
    std::vector<bool> linked(m_topology.nodes.size());
    for (const FabricLink& link : m_topology.links) linked[link.a] = linked[link.b] = true;
    const std::ptrdiff_t unlinked = std::count(linked.begin(), linked.end(), false);
    if (unlinked == 0) return;
    const std::string message =
        fmt::format("no link reaches {} of the {} nodes, the first being node {}", unlinked,
                    linked.size(), std::find(linked.begin(), linked.end(), false) - linked.begin());
    if (unlinked > kMostUnlinked) {
      throw railyard::InputError(m_header, message + "; expected a smaller number of nodes");
    }
    m_log.Warn(m_header.Say(message));
  }

  railyard::TextReader m_reader;
  railyard::Log& m_log;
  std::optional<Fields> m_line;
  railyard::Location m_header;
  std::uint32_t m_nvSwitches = 0;
  std::uint32_t m_switches = 0;
  std::uint32_t m_links = 0;
  bool m_warnedOfNoLoss = false;
  bool m_warnedOfExtraFields = false;
  FabricTopology m_topology;
};

/// A count of billionths as an exact decimal: bit/s in Gbit/s, or picoseconds in milliseconds.
std::string FromBillionths(std::uint64_t billionths) {
  constexpr std::uint64_t kBillion = 1'000'000'000;
  std::string text = fmt::format("{}.{:09}", billionths / kBillion, billionths % kBillion);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

FabricTopology ReadFabricTopology(const std::string& path, std::vector<std::string>* warnings) {
  railyard::Log log;
  FabricTopology topology = TopologyFileReader(path, log).Read();
  if (warnings != nullptr) {
    warnings->insert(warnings->end(), log.Warnings().begin(), log.Warnings().end());
  }
  return topology;
}

std::string FormatFabricTopology(const FabricTopology& topology) {
  const std::vector<std::uint32_t> nvSwitches = topology.NodesOfKind(FabricNodeKind::NvSwitch);
  const std::vector<std::uint32_t> switches = topology.NodesOfKind(FabricNodeKind::Switch);
  std::string text =
      fmt::format("{} {} {} {} {} {}\n", topology.nodes.size(), topology.gpusPerServer,
                  nvSwitches.size(), switches.size(), topology.links.size(),
                  topology.gpuType.empty() ? "unknown" : topology.gpuType);
  for (const std::uint32_t id : nvSwitches) text += fmt::format("{} ", id);
  for (const std::uint32_t id : switches) text += fmt::format("{} ", id);
  text += '\n';
  for (const FabricLink& link : topology.links) {
    text +=
        fmt::format("{} {} {}Gbps {}ms {}\n", link.a, link.b, FromBillionths(link.rateBps),
                    FromBillionths(static_cast<std::uint64_t>(link.delayPs)), link.lossProbability);
  }
  return text;
}

}  // namespace ns3
