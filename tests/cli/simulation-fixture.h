#pragma once

#include <cstdint>
#include <string>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "command-fixture.h"
#include "common/words.h"

namespace railyard::testing {

/// Starts with two servers of four GPUs in `net`, and a small iteration for them in `job.txt`.
class SimulationFixture : public CommandFixture {
 protected:
  SimulationFixture() {
    Succeed("railyard topo --ro -g 8 -gps 4 -psn 2 -nvbw 3600Gbps -o net");
    m_folder.Write("job.txt",
                   Header(4, 8) +
                       "2\n"
                       "embed -1 1000 ALLREDUCE 262144 2000 NONE 0 3000 ALLREDUCE 1048576 100\n"
                       "mlp -1 4000 ALLGATHER 524288 5000 REDUCESCATTER 524288 6000 NONE 0 100\n");
  }

  /// A workload of one forward collective on all GPUs.
  void WriteCollective(const std::string& name, std::uint32_t gpus, const std::string& collective,
                       std::uint64_t bytes) const {
    m_folder.Write(name, fmt::format("{}1\nonly -1 1000 {} {} 1000 NONE 0 1000 NONE 0 100\n",
                                     Header(gpus, gpus), collective, bytes));
  }

  /// Two GPUs on one switch, in `pair`.
  void WritePair() const { WriteStar("pair", 2, "400Gbps", "1us"); }

  /// GPUs that are each a server, around switch `gpus`, in `name`. Every byte crosses it once.
  void WriteStar(const std::string& name, std::uint32_t gpus, const std::string& rate,
                 const std::string& delay) const {
    std::string text = fmt::format("{0} 1 {1}\n{1}\n", gpus + 1, gpus);
    for (std::uint32_t gpu = 0; gpu < gpus; ++gpu)
      text += fmt::format("{} {} {} {} 0\n", gpu, gpus, rate, delay);
    m_folder.Write(name, text);
  }

  nlohmann::json Summary(const std::string& folder) const {
    return nlohmann::json::parse(Contents(folder + "/summary.json"));
  }

  std::vector<std::string> Lines(const std::string& name) const {
    std::vector<std::string> lines = Split(Contents(name), '\n');
    lines.pop_back();
    return lines;
  }

 private:
  static std::string Header(std::uint32_t tp, std::uint32_t gpus) {
    return fmt::format(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: {} ep: 1 pp: 1 vpp: 1 ga: 1 "
        "all_gpus: {} checkpoints: 0 checkpoint_initiates: 0\n",
        tp, gpus);
  }
};

}  // namespace railyard::testing
