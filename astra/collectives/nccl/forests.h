#pragma once

#include "astra/collectives/nccl/forest-plan.h"

namespace railyard {

/// The parent of `server` in tree 0 or 1 of a double binary tree (Sanders, Speck and Träff, 2009),
/// or Forest::kNone. A server that has children in one tree is a leaf of the other, or its root.
std::uint32_t ParentInDoubleTree(std::uint32_t server, std::uint32_t servers, std::uint32_t tree);

/// A broadcast or a reduction along each ring.
Forest RingChains(const CollectiveRequest& request, const NcclCommunicator& comm,
                  Protocol protocol);

/// A chain within each server, and the double binary tree among them.
Forest DoubleBinaryTrees(const CollectiveRequest& request, const NcclCommunicator& comm,
                         Protocol protocol);

/// Each head has its server's NVSwitch reduce a share and multicast it. Between the two, the heads
/// of a rail combine their sums: in double binary trees, or else in the leaf switches.
Forest NvlsTrees(const CollectiveRequest& request, const NcclCommunicator& comm,
                 NcclAlgorithm algorithm);

/// The leaf switches reduce what a server's heads have collected, along a chain or directly. In an
/// all-gather they multicast each head's share along its rail.
Forest CollNetTrees(const CollectiveRequest& request, const NcclCommunicator& comm,
                    NcclAlgorithm algorithm);

}  // namespace railyard
