#include "formats/hpcc/flow-logs.h"

#include <fmt/compile.h>

namespace railyard {

const OutputFormat kFctLog{.name = "fct.txt",
                           .description =
                               "from `flows`, or where `FCT_OUTPUT_FILE` says: each finished flow, "
                               "in [the HPCC simulator's layout](from-hpcc.md#files)"};

const OutputFormat kPfcLog{.name = "pfc.txt",
                           .description = "with packets, each PFC frame received, likewise"};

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
