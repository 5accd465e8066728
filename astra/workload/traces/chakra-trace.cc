// Chakra's .et: protobuf messages, each after its length. The first is metadata, the rest nodes.

#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <protozero/pbf_reader.hpp>

#include "astra/workload/traces/communication-libraries.h"
#include "astra/workload/traces/dependency-order.h"
#include "astra/workload/traces/json-stream.h"
#include "astra/workload/traces/pytorch-records.h"
#include "astra/workload/traces/trace-formats.h"

namespace railyard {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr std::uint64_t kLargestChakraRecordBytes = std::uint64_t{256} << 20;
constexpr std::size_t kMostChakraDependencies = std::size_t{1} << 24;

/// The messages of a file, one at a time.
class DelimitedRecords {
 public:
  explicit DelimitedRecords(TraceInput& input) : m_input(input) {}

  /// Valid until the next call; nothing at the end of the file.
  std::optional<std::string_view> Next() {
    m_start = m_consumed;
    if (!Buffer(1)) return std::nullopt;
    ++m_count;
    Buffer(protozero::max_varint_length);
    const char* const begin = m_buffer.data() + m_offset;
    const char* body = begin;
    const std::uint64_t length = protozero::decode_varint(&body, m_buffer.data() + m_buffer.size());
    if (length > kLargestChakraRecordBytes) {
      Fail(fmt::format("the file is corrupt: a record of {} bytes, expected at most 256 MiB",
                       length));
    }
    const std::size_t size = static_cast<std::size_t>(body - begin) + length;
    if (!Buffer(size)) Fail("the file is truncated: it ends inside this record");
    m_offset += size;
    m_consumed += size;
    return std::string_view(m_buffer).substr(m_offset - length, length);
  }

  std::uint32_t Count() const { return m_count; }
  Location Where() const {
    return {fmt::format("{}: record {} at byte {}", m_input.Name(), m_count, m_start)};
  }
  [[noreturn]] void Fail(std::string_view message) const { throw InputError(Where(), message); }

 private:
  bool Buffer(std::size_t bytes) {
    while (m_buffer.size() - m_offset < bytes) {
      const std::string_view block = m_input.NextBlock();
      if (block.empty()) return false;
      m_buffer.erase(0, std::exchange(m_offset, 0)).append(block);
    }
    return true;
  }

  TraceInput& m_input;
  std::string m_buffer;
  std::size_t m_offset = 0;
  std::uint64_t m_consumed = 0;
  std::uint64_t m_start = 0;
  std::uint32_t m_count = 0;
};

/// The field numbers and enumerations of Chakra's et_def.proto.
namespace et {
enum NodeField : std::uint8_t { Id = 1, Name, Type, DataDeps = 5, Duration = 7, Inputs, Attr = 10 };
enum NodeType : std::uint8_t { Metadata = 1, Compute = 4, Send, Receive, Collective };
enum AttributeField : std::uint8_t {
  Key = 1,
  Double = 3,
  Float = 5,
  Sint32 = 15,
  Sint64 = 17,
  String = 29
};
constexpr std::array kCommTypes = {
    "all_reduce", "reduce",         "all_gather",          "gather", "scatter", "broadcast",
    "all_to_all", "reduce_scatter", "reduce_scatter_base", "barrier"};
}  // namespace et

struct ChakraNode {
  std::uint64_t id = 0;
  std::string_view name;
  std::uint64_t type = 0;
  std::vector<std::uint64_t> dependencies;
  std::uint64_t durationUs = 0;
  std::string_view inputs;
  std::string group;
  std::optional<std::int64_t> onCpu, commType, size, source, destination, tag;
  /// Of a compute node: its arithmetic, and the memory that it reads and writes.
  double flops = 0;
  double tensorBytes = 0;
  /// Only a kernel that was recorded has a stream.
  bool hasStream = false;
};

std::string_view TakeView(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

/// An attribute's value in any of the integer types; nothing for another type.
std::optional<std::int64_t> TakeInteger(pbf_reader& attribute) {
  if (attribute.wire_type() == pbf_wire_type::varint) {
    const bool zigzag = attribute.tag() == et::Sint32 || attribute.tag() == et::Sint64;
    return zigzag ? attribute.get_sint64() : attribute.get_int64();
  }
  if (attribute.wire_type() == pbf_wire_type::fixed32) return attribute.get_fixed32();
  if (attribute.wire_type() == pbf_wire_type::fixed64) return attribute.get_sfixed64();
  attribute.skip();
  return std::nullopt;
}

struct ChakraAttribute {
  std::string_view key;
  std::string_view text;
  std::optional<std::int64_t> number;
  /// A number of any type.
  double real = 0;
};

ChakraAttribute DecodeAttribute(pbf_reader message) {
  using protozero::tag_and_type;
  ChakraAttribute attribute;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(et::Key, pbf_wire_type::length_delimited):
        attribute.key = TakeView(message);
        break;
      case tag_and_type(et::String, pbf_wire_type::length_delimited):
        attribute.text = TakeView(message);
        break;
      case tag_and_type(et::Double, pbf_wire_type::fixed64):
        attribute.real = message.get_double();
        break;
      case tag_and_type(et::Float, pbf_wire_type::fixed32):
        attribute.real = message.get_float();
        break;
      default:
        if (const auto integer = TakeInteger(message)) {
          attribute.number = integer;
          attribute.real = static_cast<double>(*integer);
        }
    }
  }
  return attribute;
}

void ApplyAttribute(const ChakraAttribute& attribute, ChakraNode& node) {
  const auto& [key, text, number, real] = attribute;
  // STAGE's older layout numbers the group in comm_group.
  if (key == "pg_name" || key == "comm_group") {
    node.group = number ? std::to_string(*number) : std::string(text);
  }
  if (key == "num_ops") node.flops = real;
  if (key == "tensor_size") node.tensorBytes = real;
  if (key == "stream") node.hasStream = true;
  if (key == "is_cpu_op") node.onCpu = number;
  if (key == "comm_type") node.commType = number;
  if (key == "comm_size") node.size = number;
  if (key == "comm_src") node.source = number;
  if (key == "comm_dst") node.destination = number;
  if (key == "comm_tag") node.tag = number;
}

ChakraNode DecodeNode(std::string_view record) {
  using protozero::tag_and_type;
  constexpr pbf_wire_type kVarint = pbf_wire_type::varint;
  constexpr pbf_wire_type kBytes = pbf_wire_type::length_delimited;
  ChakraNode node;
  pbf_reader message(record.data(), record.size());
  while (node.dependencies.size() <= kMostChakraDependencies && message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(et::Id, kVarint):
        node.id = message.get_uint64();
        break;
      case tag_and_type(et::Name, kBytes):
        node.name = TakeView(message);
        break;
      case tag_and_type(et::Type, kVarint):
        node.type = message.get_uint64();
        break;
      case tag_and_type(et::DataDeps, kVarint):
        node.dependencies.push_back(message.get_uint64());
        break;
      case tag_and_type(et::DataDeps, kBytes):
        for (const std::uint64_t id : message.get_packed_uint64()) {
          if (node.dependencies.size() > kMostChakraDependencies) break;
          node.dependencies.push_back(id);
        }
        break;
      case tag_and_type(et::Duration, kVarint):
        node.durationUs = message.get_uint64();
        break;
      case tag_and_type(et::Inputs, kBytes):
        node.inputs = TakeView(message);
        break;
      case tag_and_type(et::Attr, kBytes):
        ApplyAttribute(DecodeAttribute(message.get_message()), node);
        break;
      default:
        message.skip();
    }
  }
  return node;
}

class ChakraReader {
 public:
  explicit ChakraReader(const TraceReading& reading)
      : m_reading(reading), m_trace(reading.trace), m_builder(m_trace), m_records(reading.input) {}

  void Read() {
    m_trace.positionsAreRecords = true;
    try {
      m_records.Next();
      while (const auto record = m_records.Next()) Append(DecodeNode(*record));
    } catch (const protozero::exception& error) {
      m_records.Fail(fmt::format("the file is corrupt or truncated ({})", error.what()));
    }
    OrderByDependencies(m_ids, m_trace);
  }

 private:
  void Append(const ChakraNode& node) {
    if (node.dependencies.size() > kMostChakraDependencies) {
      m_records.Fail(fmt::format("the node has over {} dependencies, which is the limit",
                                 kMostChakraDependencies));
    }
    TraceEntry entry{.position = m_records.Count(),
                     .dependencies = m_trace.AddList(node.dependencies)};
    if (node.durationUs > kLongestTraceEntry / kMicrosecond) {
      m_records.Fail(fmt::format("the node lasts {} us, expected at most a day", node.durationUs));
    }
    if (node.durationUs > 0)
      entry.duration = static_cast<Picoseconds>(node.durationUs) * kMicrosecond;
    const bool communicates = node.type >= et::Send && node.type <= et::Collective;
    const bool onCpu = node.onCpu.value_or(0) != 0;
    // A recording also marks as communication the host's calls that launch it, with no size.
    if (node.type == et::Compute || (communicates && onCpu && !node.size)) {
      entry.processor = onCpu ? Processor::Cpu : Processor::Gpu;
      ReadCompute(node, entry);
    } else if (communicates) {
      ReadCommunication(node, entry);
    } else if (node.type > et::Metadata) {
      m_reading.log.Warn("the trace's memory nodes, and those of an unknown type, take no time");
    }
    if (node.type == et::Metadata || node.name == kGroupListRecordName) ReadGroups(node);
    m_trace.entries.push_back(entry);
    m_ids.push_back(node.id);
    m_reading.ExpectRoomFor(m_ids.size());
  }

  void ReadCompute(const ChakraNode& node, TraceEntry& entry) {
    entry.operation = &kComputeOperation;
    if (entry.duration == kNotRecorded) {
      entry.duration = ModelledDuration(node);
    } else if (entry.processor == Processor::Gpu) {
      // PyTorch's converter writes every kernel but NCCL's as compute. A generator names its
      // compute freely, so there the name of a collective is no sign of one.
      const KernelKind& kernel = m_kernels.KindOf(node.name);
      if (kernel.Communicates() && (node.hasStream || kernel.isOfKnownLibrary)) {
        m_builder.SetUnsimulated(entry, kernel.source);
      }
    } else if (const std::string_view backend = OtherBackendOfCall(node.name); !backend.empty()) {
      m_builder.SetUnsimulated(entry, backend);
    }
  }

  Picoseconds ModelledDuration(const ChakraNode& node) {
    const double seconds = m_reading.gpu.Seconds(node.flops, node.tensorBytes);
    const bool isSane = node.flops >= 0 && node.tensorBytes >= 0 &&
                        seconds * kSecond <= static_cast<double>(kLongestTraceEntry);
    if (!isSane) {
      m_records.Fail(
          fmt::format("num_ops is {} and tensor_size {}, expected numbers from 0 that "
                      "take at most a day",
                      node.flops, node.tensorBytes));
    }
    m_trace.hasModelledCompute = m_trace.hasModelledCompute || seconds > 0;
    return std::llround(seconds * kSecond);
  }

  std::int64_t Require(std::optional<std::int64_t> value, std::string_view key,
                       std::uint64_t most) const {
    if (!value || *value < 0 || static_cast<std::uint64_t>(*value) > most) {
      m_records.Fail(fmt::format("{} is {}, expected a whole number from 0 to {}", key,
                                 value ? std::to_string(*value) : "missing", most));
    }
    return *value;
  }

  /// PyTorch's converter writes no peers, which is an error only when the trace is replayed.
  std::uint32_t Rank(std::optional<std::int64_t> value, std::string_view key) const {
    return value ? static_cast<std::uint32_t>(Require(value, key, kMostTraceRanks - 1)) : kNoRank;
  }

  void ReadCommunication(const ChakraNode& node, TraceEntry& entry) {
    entry.label = m_builder.Text(node.name.substr(0, node.name.find('(')));
    if (node.type == et::Collective) {
      const std::int64_t type = Require(node.commType, "comm_type", et::kCommTypes.size() - 1);
      entry.operation = FindTraceOperation(et::kCommTypes.at(static_cast<std::size_t>(type)));
      const std::size_t knownGroups = m_trace.groups.size();
      entry.group = m_builder.Group(node.group == "0" ? std::string_view() : node.group);
      if (m_trace.groups.size() > knownGroups) m_trace.groups.back().needsMembers = true;
    } else {
      const bool sends = node.type == et::Send;
      entry.operation = FindTraceOperation(sends ? "send" : "recv");
      entry.peer = sends ? Rank(node.destination, "comm_dst") : Rank(node.source, "comm_src");
      entry.request = node.tag.value_or(0);
    }
    if (!entry.operation->HasSize()) return;
    entry.inBytes = Require(node.size, "comm_size", kLargestTraceMessageBytes);
    entry.outBytes = kNotRecorded;
  }

  /// The values are PyTorch's list of groups, as Python prints a list of one string.
  void ReadGroups(const ChakraNode& node) {
    pbf_reader inputs(node.inputs.data(), node.inputs.size());
    if (!inputs.next(1, pbf_wire_type::length_delimited)) return;
    const std::string_view values = TakeView(inputs);
    if (values.size() < 4) return;
    const auto list = ParseEmbeddedJson(values.substr(2, values.size() - 4), m_records.Where());
    if (list) ReadGroupList(JsonValue(*list), m_trace, m_builder);
  }

  const TraceReading& m_reading;
  RankTrace& m_trace;
  TraceBuilder m_builder;
  DelimitedRecords m_records;
  KernelKinds m_kernels;
  std::vector<std::uint64_t> m_ids;
};

/// A length, then nothing, or the metadata's version (field 1) or an attribute (field 2).
bool StartsAsChakra(std::string_view head) {
  std::size_t last = 0;
  while (last < 3 && last < head.size() && static_cast<unsigned char>(head[last]) >= 0x80) ++last;
  if (head.size() < last + 3) return false;
  const bool hasVersion = head[last + 1] == '\x0a' && head[last + 2] >= 0 && head[last + 2] < ' ';
  return head[0] == '\0' || hasVersion || head[last + 1] == '\x12';
}

}  // namespace

TraceFormat ChakraTraceFormat() {
  return {"chakra", "a Chakra .et file", StartsAsChakra,
          [](const TraceReading& reading) { ChakraReader(reading).Read(); }};
}

}  // namespace railyard
