#pragma once

#include <cstdint>

#include "astra/records/network-record.h"
#include "formats/results/capped-file.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kFctLog;
extern const OutputFormat kPfcLog;

/// The peers number their hosts 11.0.0.1, 11.0.1.1 and so on.
constexpr std::uint32_t PeerAddressOf(std::uint32_t node) {
  return 0x0b000001U + (node << 8U);
}

// The per-flow files of SimAI and the HPCC simulator. Times are whole nanoseconds.

/// "sip dip sport dport bytes start_ns fct_ns ideal_ns"
void AppendFctLine(CappedFile& file, const FlowRecord& flow);
/// "time_ns node type port event"
void AppendPfcLine(CappedFile& file, const PfcRecord& frame);

}  // namespace railyard
