#include "formats/param/replay-json.h"

#include <nlohmann/json.hpp>

namespace railyard {
namespace {

using EntryJson = nlohmann::ordered_json;

void AddSizesJson(const ReplayedEntry& entry, EntryJson& json) {
  json["in_msg_size"] = entry.inBytes / entry.elementBytes;
  json["out_msg_size"] = entry.outBytes / entry.elementBytes;
  // Chakra records only bytes.
  json["dtype"] = entry.dataType.empty() ? "uint8" : entry.dataType;
  for (const auto& [key, split] :
       {std::pair{"in_split", entry.inSplit}, std::pair{"out_split", entry.outSplit}}) {
    for (const std::uint64_t bytes : split) json[key].push_back(bytes / entry.elementBytes);
  }
}

EntryJson ToEntryJson(const ReplayedEntry& entry) {
  EntryJson json = {{entry.isCompute ? "compute" : "comms", entry.name}};
  const auto addIfKnown = [&](const char* key, const auto& value) {
    if (value) json[key] = *value;
  };
  addIfKnown("req", entry.request);
  if (entry.hasSize) AddSizesJson(entry, json);
  addIfKnown("startTime_ns", entry.recordedStartNs);
  if (const auto number = ParseNumber(entry.group); number && *number >= 0 && *number < 1e9) {
    json["pg_id"] = static_cast<std::uint32_t>(*number);
  } else if (!entry.group.empty()) {
    json["pg_id"] = entry.group;
  }
  if (entry.groupSize > 0) json["world_size"] = entry.groupSize;
  addIfKnown("root", entry.root);
  addIfKnown("src_rank", entry.sender);
  addIfKnown("dst_rank", entry.receiver);
  json["dtype_size"] = entry.hasSize ? entry.elementBytes : 0;
  json["marker_stack"] = entry.markers;
  json["start_us"] = ToMicroseconds(entry.start);
  json["latency_us"] = ToMicroseconds(entry.latency);
  json["global_latency_us"] = ToMicroseconds(entry.globalLatency);
  json["quant_us"] = 0.0;
  json["dequant_us"] = 0.0;
  if (entry.measured) json["measured_us"] = ToMicroseconds(*entry.measured);
  return json;
}

}  // namespace

void WriteReplayedTrace(const RankReplay& replay, OutputFile& file) {
  file.Write("[");
  for (const ReplayedEntry& entry : replay.entries) {
    file.Write(&entry == replay.entries.data() ? "\n  " : ",\n  ");
    file.Write(ToEntryJson(entry).dump(-1, ' ', false, EntryJson::error_handler_t::replace));
  }
  file.Write("\n]\n");
}

}  // namespace railyard
