#include "formats/monitors/time-series.h"

#include <map>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

template <typename... Values>
void AppendRow(CappedFile* file, fmt::format_string<Values...> layout, Values&&... values) {
  OutputFile* const output = file == nullptr ? nullptr : file->NextLine();
  if (output != nullptr) output->Write(fmt::format(layout, std::forward<Values>(values)...));
}

struct QueueSampler {
  const Probe& probe;
  std::vector<ProbedPort> ports;
  CappedFile& csv;
  CappedFile* simai;
  std::vector<PortSample> previous = std::vector<PortSample>(ports.size());

  bool operator()(Picoseconds now) {
    bool sawTraffic = false;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const PortSample sample = probe.Read(ports[i]);
      Write(now, ports[i], sample, std::exchange(previous[i], sample));
      sawTraffic = sawTraffic || sample.TotalQueueBytes() > 0;
    }
    return sawTraffic;
  }

  void Write(Picoseconds now, const ProbedPort& port, const PortSample& sample,
             const PortSample& before) const {
    const std::uint64_t total = sample.TotalQueueBytes();
    const bool hasChanged = total != before.TotalQueueBytes();
    for (std::size_t priority = 0; priority < sample.queueBytes.size(); ++priority) {
      const std::uint64_t bytes = sample.queueBytes[priority];
      if (bytes > 0 || before.queueBytes[priority] > 0) {
        AppendRow(&csv, "{:.6f},{},{},{},{},{}\n", ToMicroseconds(now), port.node, port.number,
                  port.peer, priority, bytes);
      }
      if (hasChanged) {
        AppendRow(simai, "{}, {}, {}, {}, {}, {}\n", now / kNanosecond, port.node, port.number,
                  priority, bytes, total);
      }
    }
  }
};

struct ThroughputSampler {
  const Probe& probe;
  std::vector<ProbedPort> ports;
  Picoseconds begin;
  Picoseconds interval;
  CappedFile& csv;
  CappedFile* simai;
  std::vector<std::uint64_t> sentBytes = std::vector<std::uint64_t>(ports.size());
  std::vector<std::uint64_t> previousBytes = std::vector<std::uint64_t>(ports.size());

  bool operator()(Picoseconds now) {
    bool sawTraffic = false;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const std::uint64_t sent = probe.Read(ports[i]).sentBytes;
      const std::uint64_t bytes = sent - std::exchange(sentBytes[i], sent);
      if (now == begin) continue;
      if (std::exchange(previousBytes[i], bytes) > 0 || bytes > 0) Write(now, ports[i], bytes);
      sawTraffic = sawTraffic || bytes > 0;
    }
    return sawTraffic;
  }

  void Write(Picoseconds now, const ProbedPort& port, std::uint64_t bytes) const {
    const double gbps =
        8 * static_cast<double>(bytes) * kNanosecond / static_cast<double>(interval);
    AppendRow(&csv, "{:.6f},{},{},{},{},{:.6f}\n", ToMicroseconds(now), port.node, port.number,
              port.peer, bytes, gbps);
    if (bytes == 0) return;
    AppendRow(simai, "{}, {}, {}, {:f}\n", now / kNanosecond, port.node, port.number, gbps);
  }
};

struct FlowSampler {
  const Probe& probe;
  std::vector<bool> isWatched;
  CappedFile& csv;
  CappedFile* simaiRate;
  CappedFile* simaiCnp;
  std::map<FlowIdentity, FlowSample> previous{};

  bool operator()(Picoseconds now) {
    std::map<FlowIdentity, FlowSample> current;
    for (const FlowSample& flow : probe.ActiveFlows()) {
      if (!isWatched[flow.id.source] && !isWatched[flow.id.destination]) continue;
      Write(now, flow, previous[flow.id]);
      current[flow.id] = flow;
    }
    previous = std::move(current);
    return !previous.empty();
  }

  void Write(Picoseconds now, const FlowSample& flow, const FlowSample& before) const {
    const FlowIdentity& id = flow.id;
    AppendRow(&csv, "{:.6f},{},{},{},{},{},{},{:.6f},{}\n", ToMicroseconds(now), id.source,
              id.destination, id.sourcePort, id.destinationPort, flow.bytes, flow.ackedBytes,
              static_cast<double>(flow.rateBps) / 1e9, flow.cnps);
    const auto appendAsSimai = [&](CappedFile* file, std::uint64_t value) {
      AppendRow(file, "{}, {}, {}, {}, {}, {}, {}\n", now / kNanosecond, id.source, id.destination,
                id.sourcePort, id.destinationPort, flow.bytes, value);
    };
    if (flow.rateBps != before.rateBps) appendAsSimai(simaiRate, flow.rateBps);
    if (flow.cnps != before.cnps) appendAsSimai(simaiCnp, flow.cnps);
  }
};

}  // namespace

void MonitorQueues(Probe& probe, const MonitorScope& scope, Picoseconds interval, CappedFile& csv,
                   CappedFile* simaiQlen) {
  AppendRow(&csv, "time_us,node,port,peer,priority,bytes\n");
  AppendRow(simaiQlen, "time, sw_id, port_id, q_id, q_len, port_len\n");
  std::vector<ProbedPort> ports = scope.PortsOf(probe);
  std::erase_if(ports, [](const ProbedPort& port) { return port.nodeType == NodeType::Host; });
  probe.SampleEvery(interval, scope.window, QueueSampler{probe, std::move(ports), csv, simaiQlen});
}

void MonitorThroughput(Probe& probe, const MonitorScope& scope, Picoseconds interval,
                       CappedFile& csv, CappedFile* simaiBw) {
  AppendRow(&csv, "time_us,node,port,peer,bytes,gbps\n");
  AppendRow(simaiBw, "time, node_id, port_id, bandwidth\n");
  probe.SampleEvery(
      interval, scope.window,
      ThroughputSampler{probe, scope.PortsOf(probe), scope.window.begin, interval, csv, simaiBw});
}

void MonitorFlows(Probe& probe, const MonitorScope& scope, Picoseconds interval, CappedFile& csv,
                  CappedFile* simaiRate, CappedFile* simaiCnp) {
  AppendRow(&csv, "time_us,src,dst,sport,dport,bytes,acked_bytes,rate_gbps,cnps\n");
  AppendRow(simaiRate, "time, src, dst, sport, dport, size, curr_rate\n");
  AppendRow(simaiCnp, "time, src, dst, sport, dport, size, cnp_number\n");
  probe.SampleEvery(interval, scope.window,
                    FlowSampler{probe, scope.isWatched, csv, simaiRate, simaiCnp});
}

}  // namespace railyard
