#include "formats/simai/simai-console.h"

#include <string_view>

#include <fmt/core.h>

namespace railyard {
namespace {

std::string CycleLines(const LayerTimes& layer, Picoseconds unit) {
  const auto line = [&](std::string_view what, Picoseconds time) {
    // SimAI's clock has whole nanoseconds, which it rounds to the unit.
    return fmt::format("id: {} ,Total cycles spent {}: {}\n", layer.name, what,
                       (time / kNanosecond + unit / kNanosecond / 2) / (unit / kNanosecond));
  };
  return line("on fwd pass compute", layer.forward.compute) +
         line("on weight grad compute", layer.weightGradient.compute) +
         line("on input grad compute", layer.inputGradient.compute) +
         line("idle waiting for fwd finish", layer.forward.exposed) +
         line("idle waiting for weight grad finish", layer.weightGradient.exposed) +
         line("idle waiting for input grad finish", layer.inputGradient.exposed) +
         line("on fwd pass comm", layer.forward.communication) +
         line("on weight grad comm", layer.weightGradient.communication) +
         line("on input grad comm", layer.inputGradient.communication);
}

}  // namespace

std::string FormatSimaiOpening(Picoseconds longestRtt, std::uint64_t largestBdpBytes) {
  return fmt::format("maxRtt={} maxBdp={}\nRunning Simulation.\n", longestRtt / kNanosecond,
                     largestBdpBytes);
}

std::string FormatSimaiClosing(const JobRecord& job, const LayerTable& table) {
  std::string text = fmt::format("pass: 0 finished at time: {}\n", table.passEnd / kNanosecond);
  for (const LayerTimes& layer : table.layers) text += CycleLines(layer, kNanosecond);
  text +=
      fmt::format("all passes finished at time: {}, id of first layer: {}\n",
                  table.total / kNanosecond, table.layers.empty() ? "" : table.layers.front().name);
  return text + fmt::format(
                    "Total streams injected: {0}\nTotal streams finished: {0}\n"
                    "Percentage of finished streams: 100 %\n",
                    job.collectives.size());
}

std::string FormatSimaiAnalyticalRows(const LayerTable& table) {
  std::string text;
  for (const LayerTimes& layer : table.layers) text += CycleLines(layer, kMicrosecond);
  return text;
}

std::string FormatSimaiNodeTraffic(const std::vector<NodePayload>& payloads) {
  std::string text;
  for (std::size_t node = 0; node < payloads.size(); ++node) {
    const NodePayload& totals = payloads[node];
    if (totals.sentBytes + totals.receivedBytes == 0) continue;
    text +=
        fmt::format("All data sent from node {0} is {1}\nAll data received by node {0} is {2}\n",
                    node, totals.sentBytes, totals.receivedBytes);
  }
  return text;
}

}  // namespace railyard
