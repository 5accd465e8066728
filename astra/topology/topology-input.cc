#include "astra/topology/topology-input.h"

#include "ns3/fabric-topology-file.h"

#include "astra/topology/fabric-builder.h"
#include "astra/topology/spec-reader.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {

bool IsFabricSpec(const std::filesystem::path& path) {
  const std::string extension = ToLower(path.extension().string());
  if (extension == ".yaml" || extension == ".yml") return true;
  if (!std::filesystem::is_regular_file(path)) return false;  // a pipe can be read only once
  const std::optional<Fields> line = TextReader(path).NextLine();
  return line && (line->Peek().ends_with(':') || line->Peek() == "---");
}

ns3::FabricTopology ReadTopologyOrSpec(const std::filesystem::path& path, Log& log) {
  if (IsFabricSpec(path)) return BuildFabric(ReadFabricSpec(YamlValue::Load(path)), log);
  std::vector<std::string> warnings;
  ns3::FabricTopology topology = ns3::ReadFabricTopology(path.string(), &warnings);
  for (const std::string& warning : warnings) log.Warn(warning);
  return topology;
}

}  // namespace railyard
