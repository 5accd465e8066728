#include "astra/workload/traces/kineto-arguments.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra/workload/traces/json-stream.h"
#include "astra/workload/traces/pytorch-records.h"

namespace railyard {
namespace {

using ListItems = std::vector<std::uint64_t>;

/// A list of `length` items that an argument holds, as it is or inside a string. PyTorch writes
/// "..." for part of one of over 30, and those items are kCutShare.
ListItems ReadListArgument(const JsonValue& list, std::uint64_t most, std::size_t length) {
  if (!list.IsText()) return list.Counts(list.Key(), most);
  const auto parse = [&](const std::string& text) {
    const std::optional<JsonTokens> parsed = ParseEmbeddedJson(text, list.Where());
    if (!parsed) list.Reject(list.Key(), "a list of whole numbers");
    return JsonValue(*parsed).Counts(list.Key(), most);
  };
  const std::string text(list.Text());
  const std::size_t gap = text.find("...");
  if (gap == std::string::npos) return text.empty() ? ListItems() : parse(text);
  ListItems items = parse(text.substr(0, gap) + "]");
  const std::size_t resumes = std::min(text.find_first_not_of("., ", gap), text.size());
  const ListItems last = parse("[" + text.substr(resumes));
  if (items.size() + last.size() > length) {
    list.Reject(list.Key(), fmt::format("a list of {} items, which is the Group size", length));
  }
  items.resize(length - last.size(), kCutShare);
  items.insert(items.end(), last.begin(), last.end());
  return items;
}

/// Of a shape, or of a list of shapes. `ofOneRow` leaves out a shape's first dimension.
std::uint64_t CountElements(const JsonValue& shape, bool ofOneRow = false) {
  const bool isList = shape.At(0).IsArray();
  double elements = isList ? 0 : 1;
  for (const JsonValue item : shape) {
    if (std::exchange(ofOneRow, false)) continue;
    elements = isList ? elements + static_cast<double>(CountElements(item))
                      : elements * item.Number("a dimension", 0, 1e12);
    if (elements > 1e15) shape.Reject("Input Dims", "the shape of a tensor of at most 1 TiB");
  }
  return static_cast<std::uint64_t>(elements);
}

/// The members that were cut out continue the spacing of the others. None if that is uneven.
ListItems CompleteMembers(ListItems ranks) {
  if (std::ranges::count(ranks, kCutShare) == 0) return ranks;
  if (ranks.size() < 2 || ranks[1] == kCutShare || ranks[1] <= ranks[0]) return {};
  for (std::size_t place = 2; place < ranks.size(); ++place) {
    const std::uint64_t next = ranks[place - 1] + ranks[1] - ranks[0];
    if (ranks[place] != kCutShare && ranks[place] != next) return {};
    ranks[place] = next;
  }
  return ranks;
}

class CallArguments {
 public:
  CallArguments(const JsonValue& args, const TraceReading& reading, TraceBuilder& builder)
      : m_args(args), m_reading(reading), m_trace(reading.trace), m_builder(builder) {}

  KinetoCall Read() {
    m_entry.position = m_args.Line();
    if (!m_args["Collective name"].Exists()) return m_call;
    m_reading.SetOperation(m_args["Collective name"].Word("Collective name"), m_entry, m_builder);
    if (!m_entry.operation->Communicates()) return m_call;
    ReadGroup();
    if (!m_entry.operation->HasSize()) return m_call;
    ReadElementType(m_args["dtype"], m_entry, m_builder);
    m_entry.inBytes = ReadBytes("In msg nelems");
    m_entry.outBytes = ReadBytes("Out msg nelems");
    if (m_entry.operation->Is(CollectiveKind::AllToAll)) {
      m_entry.inSplit = ReadSplit("In split size", m_entry.inBytes);
      m_entry.outSplit = ReadSplit("Out split size", m_entry.outBytes);
    }
    if (m_entry.operation->IsPointToPoint()) ReadPeer();
    return m_call;
  }

 private:
  std::int64_t ReadBytes(std::string_view key) const {
    return m_builder.Bytes(m_entry, m_args[key].Count(key, kLargestTraceMessageBytes));
  }

  std::uint32_t GroupSize() const {
    const std::uint32_t size = m_trace.groups[m_entry.group].size;
    return size > 0 ? size : m_trace.worldSize;
  }

  void ReadGroup() {
    const std::uint32_t group = m_builder.Group(m_args["Process Group Name"].Text());
    m_entry.group = group;
    if (!m_trace.groups[group].members.empty()) return;
    const JsonValue size = m_args["Group size"];
    const ListItems ranks =
        ReadListArgument(m_args["Process Group Ranks"], kMostTraceRanks,
                         size.Exists() ? size.Count(size.Key(), kMostTraceRanks) : GroupSize());
    m_builder.SetMembers(group, CompleteMembers(ranks), m_args.Where());
    ReadStridedGroup(group, size, m_args["Global rank start"], m_args["Global rank stride"],
                     m_trace, m_builder);
  }

  /// PyTorch looks the peer up in the group for Dst Rank and Src Rank, and not for Rank.
  void ReadPeer() {
    const JsonValue global =
        m_args[m_entry.operation->kind == EntryKind::Send ? "Dst Rank" : "Src Rank"];
    const JsonValue peer = global.Or(m_args["Rank"]);
    if (!peer.Exists()) return;
    m_entry.peer = static_cast<std::uint32_t>(peer.Count(peer.Key(), kMostTraceRanks - 1));
    m_call.peerIsPlace = !global.Exists();
  }

  /// The elements in a row of the tensor that is split; 0 if its shape is not recorded.
  std::uint64_t RowElements() const {
    JsonValue shape = m_args["Input Dims"].At(0);
    if (shape.At(0).IsArray() && !shape.At(1).Exists()) shape = shape.At(0);
    return shape.At(0).IsNumber() ? CountElements(shape, true) : 0;
  }

  ListRange ReadSplit(std::string_view key, std::int64_t totalBytes) {
    ListItems rows = ReadListArgument(m_args[key], kLargestTraceMessageBytes, GroupSize());
    if (std::ranges::count(rows, kCutShare) == 0) return m_builder.Split(m_entry, rows, totalBytes);
    const std::uint64_t width = RowElements();
    m_entry.splitsCountRows = width == 0;
    std::uint64_t listedBytes = 0;
    for (std::uint64_t& share : rows) {
      if (share == kCutShare) continue;
      if (width > 0) share = std::min(share, kLargestTraceMessageBytes / width + 1) * width;
      share = static_cast<std::uint64_t>(m_builder.Bytes(m_entry, share));
      listedBytes += share;
    }
    if (listedBytes > static_cast<std::uint64_t>(totalBytes)) {
      m_args[key].Reject(key, fmt::format("shares of at most {} bytes in all", totalBytes));
    }
    return m_trace.AddList(rows);
  }

  JsonValue m_args;
  const TraceReading& m_reading;
  RankTrace& m_trace;
  TraceBuilder& m_builder;
  KinetoCall m_call;
  TraceEntry& m_entry = m_call.entry;
};

}  // namespace

KinetoCall ReadCallArguments(const JsonValue& args, const TraceReading& reading,
                             TraceBuilder& builder) {
  return CallArguments(args, reading, builder).Read();
}

bool ReadFirstTensor(const JsonValue& args, TraceEntry& entry, TraceBuilder& builder) {
  std::size_t index = 0;
  for (const JsonValue type : args["Input type"]) {
    if (TensorTypeNamed(type.Text())) {
      const JsonValue shape = args["Input Dims"].At(index);
      if (!shape.IsArray()) return false;
      ReadElementType(type, entry, builder);
      entry.inBytes = builder.Bytes(entry, CountElements(shape));
      entry.outBytes = kNotRecorded;
      return true;
    }
    ++index;
  }
  return false;
}

}  // namespace railyard
