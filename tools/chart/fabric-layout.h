#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/topology/fabric-tiers.h"

namespace railyard {

/// Where to draw a fabric, in pixels from the top left: a row for each tier, with the top tier
/// first. However large the fabric is, a row has at most 128 boxes, since neighbours share one.
struct FabricLayout {
  struct Box {
    /// Its centre.
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
    Tier tier = 0;
    /// The ids of the nodes that it stands for, ascending.
    std::vector<std::uint32_t> nodes;
    /// Such as "spine 170" or "8 GPUs: 16 to 23".
    std::string name;
  };

  /// All the links between two boxes.
  struct Edge {
    /// Indices of boxes.
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    /// Indices of the topology's links.
    std::vector<std::uint32_t> links;
    /// As SVG path data: a line between rows, or an arc within one.
    std::string path;
  };

  /// The margin left of the boxes is free for these texts.
  struct Row {
    Tier tier = 0;
    double y = 0;
    /// Such as "1024 GPUs".
    std::string label;
    /// Such as "8 to a box"; empty if each node has its own.
    std::string note;
  };

  double width = 0;
  double height = 0;
  std::vector<Row> rows;
  std::vector<Box> boxes;
  /// Links within one box are in none.
  std::vector<Edge> edges;
  /// By node id.
  std::vector<std::uint32_t> boxOfNode;
};

FabricLayout LayOutFabric(const ns3::FabricTopology& topology);

/// "1 ToR", "8 GPUs" or "4 NVSwitches".
std::string CountOfTier(std::size_t nodes, Tier tier);

}  // namespace railyard
