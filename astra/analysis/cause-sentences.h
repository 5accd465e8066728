#pragma once

#include <cstddef>
#include <string>

#include "astra/analysis/bottlenecks.h"

namespace railyard {

/// "41%", or "0.4%" for a small share.
std::string FormatShare(double share);

/// "41% above", or "at 4.2 times": how `ideal` + `excess` compares with `ideal`.
std::string FormatExcess(double excess, double ideal);

/// The start of a sentence, up to what it did: "7 flows hashed onto ToR-spine link 131→170".
/// `links` counts the links that were blamed in the same way.
std::string DescribeBottleneck(const Bottleneck& bottleneck, std::size_t links,
                               const RunReport& report, const FabricFacts& fabric);

}  // namespace railyard
