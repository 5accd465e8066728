#pragma once

#include "astra/collectives/collective-plan.h"

namespace railyard {

/// All-reduce inside the NVSwitches, of which the group must share at least one. The buffer goes up
/// in four steps, each striped over the switches, which are the channels.
class NvlsPlan final : public CollectivePlan {
 public:
  NvlsPlan(const CollectiveRequest& request, const GroupLayout& layout);

  std::uint32_t NvSwitches() const override { return m_nvSwitches; }
  std::uint32_t Blocks() const override {
    return static_cast<std::uint32_t>(m_arrivalsOfBlock.size());
  }
  ChunkCounts CountsOf(std::uint32_t member) const override;
  std::uint64_t TotalBytes() const override;
  void OnEntered(std::uint32_t member, std::vector<Chunk>& ready) override;
  void OnSent(const Chunk& chunk, std::vector<Chunk>& ready) override;
  void OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) override;

 private:
  Chunk Upload(std::uint32_t member, std::uint32_t channel, std::uint32_t step) const;

  std::uint32_t m_ranks;
  std::uint32_t m_nvSwitches;
  std::vector<std::uint32_t> m_arrivalsOfBlock;
  std::uint64_t m_chunkBytes;
};

}  // namespace railyard
