#include "astra/workload/flows/node-list.h"

#include "common/text-reader.h"

namespace railyard {

std::set<std::uint64_t> ReadNodeList(const std::filesystem::path& path) {
  TextReader reader(path);
  Fields line = reader.RequireLine("the number of nodes");
  std::set<std::uint64_t> nodes;
  for (std::uint64_t left = line.Count("the number of nodes"); left > 0; --left) {
    if (line.AtEnd()) line = reader.RequireLine("a node");
    nodes.insert(line.Count("the node"));
  }
  return nodes;
}

}  // namespace railyard
