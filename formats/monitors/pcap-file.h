#pragma once

#include <cstdint>

#include "astra/records/probe.h"
#include "formats/results/capped-file.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kPcapFile;

/// Writes the first `snapBytes` of each packet that leaves or arrives by `port`, as a pcap file
/// with nanosecond stamps.
void CapturePackets(Probe& probe, const ProbedPort& port, TimeWindow window,
                    std::uint32_t snapBytes, CappedFile& file);

}  // namespace railyard
