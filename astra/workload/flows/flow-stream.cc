#include "astra/workload/flows/flow-stream.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace railyard {

FlowStream StreamOf(std::vector<Flow> flows) {
  std::stable_sort(flows.begin(), flows.end(),
                   [](const Flow& a, const Flow& b) { return a.start < b.start; });
  return [shared = std::make_shared<const std::vector<Flow>>(std::move(flows)),
          next = std::size_t{0}]() mutable -> std::optional<Flow> {
    if (next == shared->size()) return std::nullopt;
    return (*shared)[next++];
  };
}

FlowStream MergeStreams(const std::vector<FlowStream>& streams) {
  struct Input {
    FlowStream rest;
    std::optional<Flow> head;
  };
  std::vector<Input> inputs;
  for (const FlowStream& stream : streams) {
    Input& input = inputs.emplace_back(Input{stream, std::nullopt});
    input.head = input.rest();
  }
  return [inputs = std::move(inputs)]() mutable -> std::optional<Flow> {
    Input* first = nullptr;
    for (Input& input : inputs) {
      if (input.head && (first == nullptr || input.head->start < first->head->start)) {
        first = &input;
      }
    }
    if (first == nullptr) return std::nullopt;
    return std::exchange(first->head, first->rest());
  };
}

FlowTotals TotalsOf(const FlowStream& stream, std::uint64_t mostFlows) {
  FlowTotals totals;
  for (FlowStream rest = stream; const std::optional<Flow> flow = rest();) {
    totals.bytes += flow->bytes;
    if (++totals.flows == mostFlows) break;
  }
  return totals;
}

}  // namespace railyard
