// The PyTorch profiler's trace: timed events of the host and of one GPU, in no order.

#include <cmath>
#include <utility>

#include "astra/workload/traces/communication-libraries.h"
#include "astra/workload/traces/json-stream.h"
#include "astra/workload/traces/kineto-kernels.h"
#include "astra/workload/traces/pytorch-records.h"
#include "astra/workload/traces/trace-formats.h"
#include "common/words.h"

namespace railyard {
namespace {

class KinetoReader {
 public:
  explicit KinetoReader(const TraceReading& reading)
      : m_reading(reading), m_trace(reading.trace), m_builder(m_trace) {}

  void Read() {
    StreamJson(m_reading.input,
               {{"distributedInfo", false, [this](const JsonValue& info) { ReadInfo(info); }},
                {"traceEvents", true, [this](const JsonValue& event) { ReadEvent(event); }}});
    AppendProfile(std::move(m_events), m_trace, m_builder);
    m_trace.entries.insert(m_trace.entries.end(), m_hostOnly.begin(), m_hostOnly.end());
  }

 private:
  void ReadInfo(const JsonValue& info) {
    if (info["rank"].Exists()) m_trace.rank = info["rank"].Count("rank", kMostTraceRanks - 1);
    if (const JsonValue size = info["world_size"]; size.Exists()) {
      m_trace.worldSize = static_cast<std::uint32_t>(size.Count("world_size", kMostTraceRanks));
    }
    ReadGroupList(info["pg_config"], m_trace, m_builder);
  }

  void ReadEvent(const JsonValue& event) {
    if (event["ph"].Text() != "X") return;
    const std::string category = ToLower(event["cat"].Text());
    const std::string_view name = event["name"].Text();
    const JsonValue args = event["args"];
    if (category == "kernel" || category.ends_with("memcpy") || category.ends_with("memset")) {
      ReadGpuEvent(event, category == "kernel");
    } else if (category.ends_with("runtime") || category == "cuda_driver") {
      const std::optional<std::int64_t> launch = args["correlation"].Integer();
      if (launch && name.find("Launch") != std::string_view::npos) {
        m_events.launches[*launch] = PlaceOf(event);
      }
    } else if (category != "gpu_user_annotation" && category != "python_function") {
      ReadHostEvent(event, name);
    }
    m_reading.ExpectRoomFor(m_events.Count() + m_hostOnly.size() + m_trace.groups.size());
  }

  void ReadHostEvent(const JsonValue& event, std::string_view name) {
    const JsonValue args = event["args"];
    KinetoCall call;
    TraceEntry& entry = call.entry;
    if (name == kCommunicationRecordName) {
      call = ReadCallArguments(args, m_reading, m_builder);
      KeepCall(event, call, m_events.records);
    } else if (name.starts_with("nccl:")) {
      // All that an older file records is the input tensor, if shapes were asked for.
      if (!ReadFirstTensor(args, entry, m_builder)) return;
      m_reading.SetOperation(name.substr(5, name.find(' ') - 5), entry, m_builder);
      KeepCall(event, call, m_events.annotations);
    } else if (const TraceOperation* collective = CollectiveOfOperator(name)) {
      entry.operation = collective;
      if (ReadFirstTensor(args, entry, m_builder)) KeepCall(event, call, m_events.operators);
    } else if (const std::string_view backend = OtherBackendOfCall(name); !backend.empty()) {
      m_builder.SetUnsimulated(entry, backend);
      entry.position = event.Line();
      entry.duration = EndOf(event) - StartOf(event);
      m_hostOnly.push_back(entry);
    }
  }

  /// Times count from the first event of the file, since the clock cannot hold a date.
  Picoseconds StartOf(const JsonValue& event) {
    const double startUs = event["ts"].Number("ts", -1e19, 1e19);
    if (!m_originUs) m_originUs = startUs;
    if (std::abs(startUs - *m_originUs) > ToMicroseconds(kLongestTraceEntry)) {
      event["ts"].Reject("ts", "a time within a day of the other events");
    }
    return std::llround((startUs - *m_originUs) * 1e3) * kNanosecond;
  }

  Picoseconds EndOf(const JsonValue& event) {
    const double durationUs = event["dur"].Number("dur", 0, ToMicroseconds(kLongestTraceEntry));
    return StartOf(event) + std::llround(durationUs * kMicrosecond);
  }

  ThreadAndTime PlaceOf(const JsonValue& event) {
    return {event["tid"].Integer().value_or(0), StartOf(event)};
  }

  static std::int64_t ExternalIdOf(const JsonValue& event) {
    return event["args"]["External id"].Integer().value_or(kNotRecorded);
  }

  void ReadGpuEvent(const JsonValue& event, bool isKernel) {
    const JsonValue args = event["args"];
    const GpuActivity activity{.start = StartOf(event),
                               .end = EndOf(event),
                               .stream = args["stream"].Or(event["tid"]).Integer().value_or(0),
                               .launch = args["correlation"].Integer().value_or(0),
                               .position = event.Line()};
    const KernelKind& kind = m_kernelKinds.KindOf(event["name"].Text());
    // The profiler copies a call's arguments to its kernels, whichever library they are from.
    const KinetoCall call = isKernel ? ReadCallArguments(args, m_reading, m_builder) : KinetoCall();
    const bool hasCall = call.entry.operation->Communicates() || call.entry.isUnsimulated;
    if (!kind.Communicates() && !hasCall) {
      m_events.compute.push_back(activity);
      return;
    }
    m_events.kernels.push_back(
        {.activity = activity,
         .externalId = ExternalIdOf(event),
         .call = call,
         .source = call.entry.isUnsimulated ? call.entry.type : m_builder.Text(kind.source),
         .ranks = kind.ranks,
         .isLikeNccl = kind.isLikeNccl});
  }

  void KeepCall(const JsonValue& event, KinetoCall call, std::deque<HostCall>& calls) {
    if (!call.entry.operation->Communicates()) return;
    call.entry.position = event.Line();
    calls.push_back({PlaceOf(event), EndOf(event), ExternalIdOf(event), call});
  }

  const TraceReading& m_reading;
  RankTrace& m_trace;
  TraceBuilder m_builder;
  std::optional<double> m_originUs;
  KernelKinds m_kernelKinds;
  ProfileEvents m_events;
  /// The calls of other back ends, which are not on the GPU's timeline.
  std::deque<TraceEntry> m_hostOnly;
};

}  // namespace

TraceFormat KinetoTraceFormat() {
  return {"kineto", "a PyTorch profiler trace",
          [](std::string_view head) {
            return StartsAsJsonObject(head, {"traceEvents", "deviceProperties", "distributedInfo"});
          },
          [](const TraceReading& reading) { KinetoReader(reading).Read(); }};
}

}  // namespace railyard
