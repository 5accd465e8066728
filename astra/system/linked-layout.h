#pragma once

#include <cstdint>
#include <vector>

#include "astra/collectives/group-layout.h"
#include "astra/system/network-api.h"

namespace railyard {

/// The layout of the group whose ranks are `endpoints`, with its links, in which a server is an
/// NVLink domain. Appends the layout's switches to `endpoints`. `communicator` is as in
/// GroupLayout::Links.
GroupLayout LinkedLayoutOf(std::vector<std::uint32_t>& endpoints, const Cluster& cluster,
                           LayoutDetail detail, const GroupLayout* communicator = nullptr);

/// Those that every one of `ranks` has a link to.
std::vector<std::uint32_t> SharedNvSwitches(const std::vector<std::uint32_t>& ranks,
                                            const Cluster& cluster);

}  // namespace railyard
