#include "astra/workload/training/gpu-sheet.h"

#include <array>

namespace railyard {

GpuSheet ReadGpuSheet(Fields& name) {
  // The SXM parts, or one GPU of an NVL72 rack.
  constexpr auto kGpus = std::to_array<GpuSheet>({
      {"A100", 312, 2039, 80},
      {"A800", 312, 2039, 80},
      {"H100", 989, 3350, 80},
      {"H800", 989, 3350, 80},
      {"H200", 989, 4800, 141},
      {"H20", 148, 4000, 96},
      {"B200", 2250, 7700, 180},
      {"GB200", 2500, 8000, 186},
      {"GB300", 2500, 8000, 279},
  });
  std::vector<std::string> names;
  names.reserve(kGpus.size());
  for (const GpuSheet& gpu : kGpus) names.emplace_back(gpu.name);
  return kGpus.at(name.Choice("the GPU", names));
}

}  // namespace railyard
