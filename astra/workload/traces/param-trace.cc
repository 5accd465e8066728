// PARAM's "basic" format: a list of operations in the order of their issue.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra/workload/traces/json-stream.h"
#include "astra/workload/traces/pytorch-records.h"
#include "astra/workload/traces/trace-formats.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr auto kAnyInteger = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());

std::uint32_t ReadRank(const JsonValue& record, std::string_view key) {
  return static_cast<std::uint32_t>(record[key].Count(key, kMostTraceRanks - 1));
}

double ReadDimension(const JsonValue& record, std::string_view key) {
  return static_cast<double>(record[key].Count(key, kLargestTraceMessageBytes));
}

double GemmSeconds(const JsonValue& record, double elementBytes, const GpuSpeed& gpu) {
  const bool square = record["mm_dim"].Exists();
  const double rows = ReadDimension(record, square ? "mm_dim" : "mm0_dim0");
  const double inner = ReadDimension(record, square ? "mm_dim" : "mm0_dim1");
  const double columns = ReadDimension(record, square ? "mm_dim" : "mm1_dim1");
  const double bytes = elementBytes * (rows * inner + inner * columns + rows * columns);
  return gpu.Seconds(2 * rows * inner * columns, bytes);
}

/// Reading the float32 rows that are looked up; going backward, also writing them.
double EmbeddingSeconds(const JsonValue& record, const GpuSpeed& gpu) {
  double bytes = record["direction"].Text() == "backward" ? 8 : 4;
  for (const char* key : {"batch_size", "num_emb_tables", "bag_size", "emb_dim"}) {
    bytes *= ReadDimension(record, key);
  }
  return bytes / gpu.memoryBytesPerSecond;
}

class ParamReader {
 public:
  explicit ParamReader(const TraceReading& reading)
      : m_reading(reading), m_trace(reading.trace), m_builder(m_trace) {}

  void Read() {
    m_trace.servesAllRanks = true;
    StreamJson(m_reading.input, {{"", true, [this](const JsonValue& item) { ReadItem(item); }}});
    for (TraceEntry& entry : m_trace.entries) MakeRootLocal(entry);
  }

 private:
  void ReadItem(const JsonValue& item) {
    if (!item.IsObject()) item.Reject("an entry", "an object with comms or compute");
    TraceEntry entry{.position = item.Line()};
    if (item["ph"].Exists() || item["args"].Exists()) {
      // What PARAM calls a Kineto trace: profiler events of all ranks that wrap its own entries.
      if (item["name"].Text() != kCommunicationRecordName) return;
      entry.owner = ReadRank(item["args"], "rank");
      ReadEntry(item["args"], entry);
    } else {
      ReadEntry(item, entry);
    }
    m_trace.entries.push_back(entry);
    m_reading.ExpectRoomFor(m_trace.entries.size());
  }

  void ReadEntry(const JsonValue& record, TraceEntry& entry) {
    ReadMarkers(record["markers"].Or(record["marker_stack"]).Or(record["markerStack"]), entry);
    if (const JsonValue start = record["startTime_ns"].Or(record["startTimeNs"]); start.Exists()) {
      entry.startNs = static_cast<std::int64_t>(start.Number("startTime_ns", 0, 9e18));
    }
    if (record["compute"].Exists()) {
      ReadCompute(record, entry);
      return;
    }
    m_reading.SetOperation(record["comms"].Word("comms"), entry, m_builder);
    if (const JsonValue request = record["req"]; request.Exists()) {
      entry.request =
          static_cast<std::int64_t>(request.At(0).Or(request).Count("req", kAnyInteger));
    }
    ReadGroup(record, entry);
    if (entry.operation->HasSize()) ReadSizes(record, entry);
    if (entry.operation->IsPointToPoint()) ReadEnds(record, entry);
    entry.root = record["root"].Exists() ? ReadRank(record, "root") : kNoRank;
    // The files that a replay writes are traces too, with what it measured.
    if (const JsonValue latency = record["latency_us"]; latency.Exists()) {
      entry.duration = std::llround(
          latency.Number("latency_us", 0, ToMicroseconds(kLongestTraceEntry)) * kMicrosecond);
    }
  }

  void ReadMarkers(const JsonValue& markers, TraceEntry& entry) {
    std::string label(markers.Text());
    for (const JsonValue marker : markers) {
      label.append(label.empty() ? "" : " ").append(marker.Text());
    }
    entry.label = m_builder.Text(label);
  }

  void ReadGroup(const JsonValue& record, TraceEntry& entry) {
    entry.group = m_builder.Group(record["pg_id"].Text());
    if (entry.group != 0) ReadMembers(record, entry.group);
    TraceGroup& group = m_trace.groups[entry.group];
    const JsonValue size = record["world_size"].Or(record["worldSize"]);
    if (size.Exists() && group.members.empty()) {
      group.size = static_cast<std::uint32_t>(size.Count("world_size", kMostTraceRanks));
    }
  }

  void ReadMembers(const JsonValue& record, std::uint32_t group) {
    auto ranks = record["global_ranks"].Counts("global_ranks", kMostTraceRanks);
    m_builder.SetMembers(group, ranks, record.Where());
    const TraceGroup& known = m_trace.groups[group];
    if (ranks.empty() || std::ranges::equal(ranks, known.members)) return;
    std::vector<std::uint64_t> members(known.members.begin(), known.members.end());
    std::ranges::sort(members);
    std::ranges::sort(ranks);
    if (ranks == members) return;
    throw InputError(record.Where(),
                     fmt::format("group {} is defined again with other members, expected the same "
                                 "global_ranks or another pg_id",
                                 Quoted(known.name)));
  }

  void ReadSizes(const JsonValue& record, TraceEntry& entry) {
    ReadElementType(record["dtype"], entry, m_builder);
    const auto bytes = [&](std::string_view key, std::string_view alias) {
      return m_builder.Bytes(entry, record[key].Or(record[alias]).Count(key, kAnyInteger));
    };
    entry.inBytes = bytes("in_msg_size", "inMsgSize");
    entry.outBytes = bytes("out_msg_size", "outMsgSize");
    if (!entry.operation->Is(CollectiveKind::AllToAll)) return;
    const auto split = [&](std::string_view key, std::string_view alias, std::int64_t total) {
      return m_builder.Split(entry, record[key].Or(record[alias]).Counts(key, kAnyInteger), total);
    };
    entry.inSplit = split("in_split", "inSplit", entry.inBytes);
    entry.outSplit = split("out_split", "outSplit", entry.outBytes);
  }

  static void ReadEnds(const JsonValue& record, TraceEntry& entry) {
    const bool sends = entry.operation->kind == EntryKind::Send;
    entry.owner = ReadRank(record, sends ? "src_rank" : "dst_rank");
    entry.peer = ReadRank(record, sends ? "dst_rank" : "src_rank");
    if (entry.operation->name.starts_with('i')) entry.completion = Completion::Posted;
    if (record["use_batch"].IsTrue()) entry.completion = Completion::Batched;
  }

  void ReadCompute(const JsonValue& record, TraceEntry& entry) {
    const std::string kind = ToLower(record["compute"].Word("compute"));
    entry.operation = &kComputeOperation;
    entry.processor = Processor::Gpu;
    double seconds = 0;
    if (record["latency_us"].Exists()) {
      seconds = record["latency_us"].Number("latency_us", 0, 1e18) / 1e6;
    } else if (kind == "gemm") {
      ReadElementType(record["dtype"], entry, m_builder);
      seconds = GemmSeconds(record, entry.elementBytes, m_reading.gpu);
    } else if (kind == "emb_lookup") {
      seconds = EmbeddingSeconds(record, m_reading.gpu);
    } else {
      m_reading.log.Warn(
          fmt::format("the trace's compute {} is neither gemm nor emb_lookup, and takes no time",
                      Quoted(kind)));
    }
    if (!record["latency_us"].Exists()) {
      m_trace.hasModelledCompute = m_trace.hasModelledCompute || seconds > 0;
      if (record["count"].Exists()) seconds *= ReadDimension(record, "count");
    }
    if (seconds * kSecond > kLongestTraceEntry) {
      throw InputError(record.Where(),
                       fmt::format("{} takes {:.3g} s, expected at most a day", kind, seconds));
    }
    entry.duration = std::llround(seconds * kSecond);
    entry.type = m_builder.Text(kind);
  }

  /// An init entry may follow the first use of its group, so this waits for the end of the file.
  void MakeRootLocal(TraceEntry& entry) const {
    const TraceGroup& group = m_trace.groups[entry.group];
    if (entry.root == kNoRank || !entry.operation->HasRoot()) {
      entry.root = 0;
    } else if (!group.members.empty()) {
      const auto root = std::find(group.members.begin(), group.members.end(), entry.root);
      if (root == group.members.end()) {
        throw InputError(m_trace.Where(entry),
                         fmt::format("the root is rank {}, expected a member of group {}",
                                     entry.root, Quoted(group.name)));
      }
      entry.root = static_cast<std::uint32_t>(root - group.members.begin());
    }
  }

  const TraceReading& m_reading;
  RankTrace& m_trace;
  TraceBuilder m_builder;
};

}  // namespace

TraceFormat ParamTraceFormat() {
  return {"basic", "a PARAM trace", [](std::string_view head) { return StartsAsJson(head, '['); },
          [](const TraceReading& reading) { ParamReader(reading).Read(); }};
}

}  // namespace railyard
