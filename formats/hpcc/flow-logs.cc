#include "formats/hpcc/flow-logs.h"

#include <fmt/compile.h>

namespace railyard {

void AppendFctLine(CappedFile& file, const FlowRecord& flow) {
  OutputFile* const output = file.NextLine();
  if (output == nullptr) return;
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line), FMT_COMPILE("{:08x} {:08x} {} {} {} {} {} {}\n"),
                 PeerAddressOf(flow.source), PeerAddressOf(flow.destination), flow.sourcePort,
                 flow.destinationPort, flow.bytes, flow.start / kNanosecond,
                 flow.duration / kNanosecond, flow.standalone / kNanosecond);
  output->Write({line.data(), line.size()});
}

void AppendPfcLine(CappedFile& file, const PfcRecord& frame) {
  OutputFile* const output = file.NextLine();
  if (output == nullptr) return;
  output->Write(fmt::format("{} {} {} {} {}\n", frame.time / kNanosecond, frame.node,
                            frame.nodeType, frame.port, frame.pause ? 1 : 0));
}

}  // namespace railyard
