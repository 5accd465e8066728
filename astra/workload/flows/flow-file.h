#pragma once

#include <vector>

#include "astra/workload/flows/flow-stream.h"
#include "common/log.h"
#include "common/output-file.h"
#include "common/text-reader.h"

namespace railyard {

/// Reads a flow file of the HPCC simulator or of ConWeave, in the file's order. With `hosts`, which
/// are in the order of their nodes, every flow must join two of them.
std::vector<Flow> ReadFlowFile(TextReader& reader, Log& log,
                               const std::vector<FlowHost>* hosts = nullptr);

std::uint32_t ReadFlowHost(Fields& value, std::string_view what,
                           const std::vector<FlowHost>* hosts);
std::uint64_t ReadFlowSize(Fields& value);

/// Writes the HPCC simulator's layout.
FlowTotals WriteFlowFile(OutputFile& file, const FlowStream& flows);

}  // namespace railyard
