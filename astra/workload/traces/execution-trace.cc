// PyTorch's execution trace: the operators that one rank called, with their arguments.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "astra/workload/traces/communication-libraries.h"
#include "astra/workload/traces/json-stream.h"
#include "astra/workload/traces/pytorch-records.h"
#include "astra/workload/traces/trace-formats.h"

namespace railyard {
namespace {

/// Schema 1.0.1 has flat lists, and the later ones objects.
JsonValue ArgumentsOf(const JsonValue& node, std::string_view side) {
  return node[side]["values"].Or(node[side]);
}

/// A tensor is [id, storage, offset, elements, bytes per element, device], in any nest of lists.
std::int64_t SumTensors(const JsonValue& value, TraceEntry& entry, const TraceBuilder& builder) {
  if (value.At(0).IsNumber() && value.At(5).IsText()) {
    const std::uint64_t elementBytes = value.At(4).Count("a tensor's element size", 16);
    if (elementBytes == 0) return 0;
    entry.elementBytes = static_cast<std::uint8_t>(elementBytes);
    return builder.Bytes(entry, value.At(3).Count("a tensor's size", kLargestTraceMessageBytes));
  }
  std::int64_t bytes = 0;
  for (const JsonValue item : value) bytes += SumTensors(item, entry, builder);
  return bytes;
}

/// "float" in "GenericList[Tensor(float)]".
std::string_view FirstElementType(const JsonValue& node) {
  const std::string_view type = node["inputs"]["types"].Or(node["input_types"]).At(0).Text();
  const std::string_view rest = type.substr(type.find('(') + 1);
  return TensorTypeNamed(rest.substr(0, rest.find(')'))).value_or(DataType{"", 1}).name;
}

class ExecutionTraceReader {
 public:
  explicit ExecutionTraceReader(const TraceReading& reading)
      : m_reading(reading), m_trace(reading.trace), m_builder(m_trace) {}

  void Read() {
    StreamJson(m_reading.input, {{"nodes", true, [this](const JsonValue& n) { ReadNode(n); }}});
    std::stable_sort(m_calls.begin(), m_calls.end(),
                     [](const Call& a, const Call& b) { return a.id < b.id; });
    for (; !m_calls.empty(); m_calls.pop_front()) Append(m_calls.front());
    SettleLibraryCalls();
  }

 private:
  struct Call {
    TraceEntry entry;
    std::uint64_t id = 0;
    std::int64_t sequence = 0;
    bool pointToPoint = false;
    /// What stands for the group before schema 1.0.3, or else kNotRecorded.
    std::int64_t backend = kNotRecorded;
    std::uint32_t groupSize = 0;
    /// The peer, the root, or else the rank's own place in the group.
    std::uint32_t place = kNoRank;
    /// It is another library's operator, or another back end's call.
    bool isOutsideNccl = false;
  };

  void ReadNode(const JsonValue& node) {
    const std::string_view name = node["name"].Word("a node's name");
    if (name == kCommunicationRecordName) ReadCall(node);
    ReadLibraryCall(name, node);
    m_reading.ExpectRoomFor(m_calls.size() + m_trace.groups.size());
    if (name != kGroupListRecordName) return;
    // PyTorch cuts a long list short. Newer calls describe their groups themselves.
    const auto list = ParseEmbeddedJson(ArgumentsOf(node, "inputs").At(0).Text(), node.Where());
    if (!list) return;
    ReadGroupList(JsonValue(*list), m_trace, m_builder);
    for (const JsonValue group : JsonValue(*list)) {
      if (const auto backend = group["backend_id"].Or(group["uid"]).Integer()) {
        m_groupOfBackend[*backend] = m_builder.Group(group["pg_name"].Text());
      }
    }
  }

  static Call CallOf(const JsonValue& node) {
    return {.entry = {.position = node.Line()},
            .id = node["id"].Count("a node's id", std::numeric_limits<std::int64_t>::max())};
  }

  /// The operators that launch a library's kernel themselves. Others, such as vllm::all_reduce,
  /// only wrap one of them or a call of NCCL. The last text among the inputs names the group.
  void ReadLibraryCall(std::string_view name, const JsonValue& node) {
    const std::string_view backend = OtherBackendOfCall(name);
    const std::string_view space = name.substr(0, name.find("::"));
    const bool isDirect = space == "symm_mem" || space == "_C_custom_ar" || space == "sgl_kernel";
    const TraceOperation* collective = isDirect ? CollectiveOfOperator(name) : nullptr;
    if (collective == nullptr && backend.empty() && space != "symm_mem") return;
    Call call = CallOf(node);
    call.isOutsideNccl = true;
    TraceEntry& entry = call.entry;
    m_builder.SetUnsimulated(entry, backend.empty() ? space : backend);
    entry.outBytes = kNotRecorded;
    if (collective != nullptr) {
      entry.operation = collective;
      for (const JsonValue input : ArgumentsOf(node, "inputs")) {
        if (entry.inBytes == 0) entry.inBytes = SumTensors(input, entry, m_builder);
        if (input.IsText()) entry.label = m_builder.Text(input.Text());
      }
    }
    m_calls.push_back(call);
  }

  /// Only now are the rank and its groups known.
  void SettleLibraryCalls() {
    std::map<std::string, std::uint32_t, std::less<>> listed;
    for (std::uint32_t index = 1; index < m_trace.groups.size(); ++index) {
      if (m_trace.groups[index].size > 0) listed[m_trace.groups[index].name] = index;
    }
    LibraryGroups groups(m_trace, m_builder);
    for (TraceEntry& entry : m_trace.entries) {
      if (!entry.isUnsimulated || !entry.operation->Communicates()) continue;
      const auto named = listed.find(m_trace.Text(std::exchange(entry.label, 0)));
      std::optional<std::uint32_t> group;
      if (named != listed.end()) {
        group = named->second;
      } else if (m_trace.rank || listed.size() == 1) {
        group = groups.Find(m_trace.Text(entry.type), 0);
      }
      if (!group || entry.inBytes == 0) {
        entry.operation = &kNoOperation;
        continue;
      }
      entry.group = *group;
      entry.isUnsimulated = false;
      entry.completion = Completion::Synchronous;
      entry.type = 0;
      entry.elementBytes = 1;
    }
  }

  /// The inputs are [tensors,] sequence, group, rank, name, in split, out split, and more.
  void ReadCall(const JsonValue& node) {
    const JsonValue inputs = ArgumentsOf(node, "inputs");
    const std::size_t first = inputs.At(3).IsText() ? 0 : 1;
    Call call = CallOf(node);
    TraceEntry& entry = call.entry;
    m_reading.SetOperation(inputs.At(first + 3).Word("the operation's name"), entry, m_builder);
    const JsonValue sequence = inputs.At(first);
    call.sequence = sequence.At(0).Or(sequence).Integer().value_or(0);
    call.pointToPoint = sequence.At(1).IsTrue();
    if (inputs.At(first + 2).Integer().value_or(-1) >= 0) {
      call.place =
          static_cast<std::uint32_t>(inputs.At(first + 2).Count("the rank", kMostTraceRanks - 1));
    }
    ReadGroup(inputs, first, call);
    if (entry.operation->HasSize()) {
      entry.outBytes = SumTensors(ArgumentsOf(node, "outputs"), entry, m_builder);
      entry.inBytes = first == 0 ? 0 : SumTensors(inputs.At(0), entry, m_builder);
      entry.type = m_builder.Text(FirstElementType(node));
    }
    if (entry.operation->Is(CollectiveKind::AllToAll)) {
      entry.inSplit = ReadSplit(inputs.At(first + 4), entry, entry.inBytes);
      entry.outSplit = ReadSplit(inputs.At(first + 5), entry, entry.outBytes);
    }
    m_calls.push_back(call);
  }

  void ReadGroup(const JsonValue& inputs, std::size_t first, Call& call) {
    const JsonValue group = inputs.At(first + 1);
    const bool communicates = call.entry.operation->Communicates();
    if (group.IsNumber()) {
      call.backend = group.Integer().value_or(0);
      if (const JsonValue size = inputs.At(first + 6); communicates && size.Exists()) {
        call.groupSize =
            static_cast<std::uint32_t>(size.Count("the group's size", kMostTraceRanks));
      }
      return;
    }
    call.entry.group = m_builder.Group(group.At(0).Or(group).Text());
    if (!communicates) return;
    ReadStridedGroup(call.entry.group, inputs.At(first + 8), inputs.At(first + 6),
                     inputs.At(first + 7), m_trace, m_builder);
  }

  ListRange ReadSplit(const JsonValue& split, const TraceEntry& entry, std::int64_t totalBytes) {
    return m_builder.Split(entry, split.Counts("a split", kLargestTraceMessageBytes), totalBytes);
  }

  void Append(Call& call) {
    TraceEntry& entry = call.entry;
    if (call.isOutsideNccl) {
      m_trace.entries.push_back(entry);
      return;
    }
    if (const auto known = m_groupOfBackend.find(call.backend); known != m_groupOfBackend.end()) {
      entry.group = known->second;
    }
    TraceGroup& group = m_trace.groups[entry.group];
    if (group.size == 0) group.size = call.groupSize;
    if (entry.operation->IsPointToPoint()) {
      entry.peer = group.RankAt(call.place);
      entry.completion = Completion::Posted;
    } else if (entry.operation->kind == EntryKind::Collective) {
      entry.completion = Completion::Synchronous;
      if (call.place != kNoRank && !entry.operation->HasRoot()) {
        m_trace.rank = group.RankAt(call.place);
      } else if (call.place != kNoRank && call.backend == kNotRecorded) {
        entry.root = call.place;  // older schemas have each rank's own place here
      }
    }
    Link(call);
    m_trace.entries.push_back(entry);
  }

  /// A call's request is its index, or that of the first in its batch of messages, which share a
  /// sequence number. Waits often name no group, and then find the latest call with
  /// their sequence number. One for a call from before the recording waits for nothing.
  void Link(Call& call) {
    TraceEntry& entry = call.entry;
    entry.request = static_cast<std::int64_t>(m_trace.entries.size());
    if (entry.operation->IsPointToPoint() && !m_trace.entries.empty()) {
      const TraceEntry& before = m_trace.entries.back();
      const auto batch = m_latest.find({entry.group, call.sequence, call.pointToPoint});
      if (before.operation->IsPointToPoint() && batch != m_latest.end() &&
          batch->second == before.request) {
        entry.request = before.request;
      }
    }
    if (entry.operation->Communicates()) {
      m_latest[{entry.group, call.sequence, call.pointToPoint}] = entry.request;
      m_latest[{0, call.sequence, call.pointToPoint}] = entry.request;
    }
    const auto awaited = m_latest.find({entry.group, call.sequence, call.pointToPoint});
    if (entry.operation->kind != EntryKind::Wait || awaited == m_latest.end()) return;
    entry.request = awaited->second;
    Completion& completion = m_trace.entries[static_cast<std::size_t>(entry.request)].completion;
    if (completion == Completion::Synchronous) completion = Completion::AsReplayed;
  }

  const TraceReading& m_reading;
  RankTrace& m_trace;
  TraceBuilder m_builder;
  std::deque<Call> m_calls;
  std::map<std::int64_t, std::uint32_t> m_groupOfBackend;
  std::map<std::tuple<std::uint32_t, std::int64_t, bool>, std::int64_t> m_latest;
};

}  // namespace

TraceFormat ExecutionTraceFormat() {
  return {"et", "a PyTorch execution trace",
          [](std::string_view head) {
            return StartsAsJsonObject(head, {"schema", "nodes"});
          },
          [](const TraceReading& reading) { ExecutionTraceReader(reading).Read(); }};
}

}  // namespace railyard
