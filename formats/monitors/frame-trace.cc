#include "formats/monitors/frame-trace.h"

#include <algorithm>
#include <limits>
#include <string>

#include "formats/hpcc/flow-logs.h"
#include "formats/monitors/binary-record.h"

namespace railyard {
namespace {

using Kind = FrameSample::Kind;

constexpr std::size_t kTraceRecordBytes = 56;

template <typename Narrow>
Narrow Saturated(std::uint64_t value) {
  return static_cast<Narrow>(std::min<std::uint64_t>(value, std::numeric_limits<Narrow>::max()));
}

bool IsPfc(const FrameSample& frame) {
  return frame.kind == Kind::Pause || frame.kind == Kind::Resume;
}

/// The peers tell frames apart by IP protocol numbers of their own.
std::uint8_t ProtocolOf(const FrameSample& frame) {
  if (frame.kind == Kind::Data) return 0x11;
  if (frame.kind == Kind::Ack) return 0xfc;
  if (frame.kind == Kind::Nack) return 0xfd;
  return IsPfc(frame) ? 0xfe : 0xff;
}

std::string FormatTraceHeader(const Probe& probe) {
  const std::vector<ProbedPort>& ports = probe.Ports();
  std::string bytes;
  AppendLittleEndian(
      bytes, static_cast<std::uint32_t>(std::count_if(ports.begin(), ports.end(), FitsFrameTrace)));
  for (const ProbedPort& port : ports) {
    if (!FitsFrameTrace(port)) continue;
    AppendLittleEndian(bytes, static_cast<std::uint16_t>(port.node),
                       static_cast<std::uint8_t>(port.number), port.rateBps);
  }
  AppendLittleEndian(bytes, Saturated<std::uint32_t>(probe.LargestBdpBytes()));
  return bytes;
}

void AppendAddresses(std::string& bytes, const ProbedPort& port, const FrameSample& frame) {
  const std::uint32_t source = PeerAddressOf(frame.flow.source);
  const std::uint32_t destination = PeerAddressOf(frame.flow.destination);
  if (IsPfc(frame)) {
    constexpr std::uint32_t kBroadcast = 0xffffffff;
    const bool arrives = frame.event == FrameSample::Event::Receive;
    AppendLittleEndian(bytes, PeerAddressOf(arrives ? port.peer : port.node), kBroadcast);
  } else if (frame.kind == Kind::Data) {
    AppendLittleEndian(bytes, source, destination);
  } else {
    AppendLittleEndian(bytes, destination, source);
  }
}

void AppendProtocolFields(std::string& bytes, const FrameSample& frame) {
  const FlowIdentity& flow = frame.flow;
  const auto sequence = static_cast<std::uint32_t>(frame.sequence);
  const std::uint16_t priority = frame.priority;
  if (frame.kind == Kind::Data) {
    constexpr std::uint64_t kNoTimestamp = 0;
    AppendLittleEndian(bytes, flow.sourcePort, flow.destinationPort, sequence, kNoTimestamp,
                       priority, Saturated<std::uint16_t>(frame.payloadBytes));
  } else if (IsPfc(frame)) {
    // The peers' default PAUSE_TIME; only zero or not has a meaning.
    const std::uint32_t pauseTime = frame.kind == Kind::Pause ? 5 : 0;
    AppendLittleEndian(bytes, pauseTime, std::uint32_t{0}, frame.priority);
  } else if (frame.kind == Kind::Cnp) {
    AppendLittleEndian(bytes, flow.sourcePort, frame.priority);
  } else {
    AppendLittleEndian(bytes, flow.destinationPort, flow.sourcePort,
                       static_cast<std::uint16_t>(frame.marked), priority, sequence);
  }
}

void AppendTraceRecord(std::string& bytes, const ProbedPort& port, const FrameSample& frame) {
  // The peers give queue 0 to arrivals, to PFC frames and to a NIC's replies.
  const bool isInQueueZero = frame.event == FrameSample::Event::Receive || IsPfc(frame) ||
                             (port.nodeType == NodeType::Host && frame.kind != Kind::Data);
  const std::uint8_t ecn = frame.kind == Kind::Data && frame.marked ? 3 : 0;
  constexpr std::uint16_t kPadding = 0;
  AppendLittleEndian(bytes, static_cast<std::uint64_t>(frame.time / kNanosecond),
                     static_cast<std::uint16_t>(port.node), static_cast<std::uint8_t>(port.number),
                     static_cast<std::uint8_t>(isInQueueZero ? 0 : frame.priority),
                     Saturated<std::uint32_t>(isInQueueZero ? 0 : frame.queueBytes));
  AppendAddresses(bytes, port, frame);
  AppendLittleEndian(bytes, Saturated<std::uint16_t>(frame.wireBytes), ProtocolOf(frame),
                     static_cast<std::uint8_t>(frame.event), ecn,
                     static_cast<std::uint8_t>(port.nodeType), kPadding);
  AppendProtocolFields(bytes, frame);
  bytes.resize(kTraceRecordBytes);
}

}  // namespace

const OutputFormat kFrameTrace{
    .name = "trace.tr",
    .description = "under `ENABLE_TRACE`, the [binary trace](from-hpcc.md#files) of frames"};

void TraceFrames(Probe& probe, const MonitorScope& scope, CappedFile& file) {
  if (OutputFile* output = file.NextLine()) output->Write(FormatTraceHeader(probe));
  probe.WatchFrames([scope, &file, record = std::string()](const ProbedPort& port,
                                                           const FrameSample& frame) mutable {
    if (!scope.isWatched[port.node] || !scope.window.Holds(frame.time)) return;
    OutputFile* const output = file.NextLine();
    if (output == nullptr) return;
    record.clear();
    AppendTraceRecord(record, port, frame);
    output->Write(record);
  });
}

}  // namespace railyard
