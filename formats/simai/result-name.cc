#include "formats/simai/result-name.h"

#include <charconv>
#include <filesystem>

#include <fmt/core.h>

namespace railyard {
namespace {

/// The last number above zero that follows `key` directly.
std::optional<std::uint64_t> NumberAfter(std::string_view name, std::string_view key) {
  std::optional<std::uint64_t> last;
  for (std::size_t at = name.find(key); at != std::string_view::npos; at = name.find(key, at + 1)) {
    std::uint32_t number = 0;
    std::from_chars(name.data() + at + key.size(), name.data() + name.size(), number);
    if (number > 0) last = number;
  }
  return last;
}

}  // namespace

std::string DeriveResultName(const SimaiWorkload& workload, const Parallelism& parallelism,
                             float dpOverlap, std::optional<float> nicGibPerSecond) {
  const std::filesystem::path path = workload.header.source;
  const std::string name = path.filename().string();
  const std::size_t modelEnd = name.find("world_size");
  const std::string model = modelEnd == std::string::npos || modelEnd == 0
                                ? path.stem().string()
                                : name.substr(0, modelEnd - 1);

  const std::uint64_t tp = NumberAfter(name, "tp").value_or(parallelism.tp);
  const std::uint64_t pp = NumberAfter(name, "pp").value_or(parallelism.pp);
  const std::uint64_t dp = NumberAfter(name, "world_size").value_or(parallelism.gpus) / (tp * pp);
  const auto globalBatch = NumberAfter(name, "gbs");
  const auto microBatch = NumberAfter(name, "mbs");
  const std::uint64_t ga =
      globalBatch && microBatch && dp > 0 ? *globalBatch / (dp * *microBatch) : workload.ga;
  const std::string ending = nicGibPerSecond
                                 ? fmt::format("{:.1f}G-DP{:.1f}", *nicGibPerSecond * 8, dpOverlap)
                                 : fmt::format("DP{:g}", dpOverlap);
  return fmt::format("{}-tp{}-pp{}-dp{}-ga{}-ep{}-NVL{}-{}-", model, tp, pp, dp, ga,
                     NumberAfter(name, "ep").value_or(parallelism.ep), parallelism.gpusPerServer,
                     ending);
}

}  // namespace railyard
