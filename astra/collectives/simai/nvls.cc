#include "astra/collectives/simai/nvls.h"

namespace railyard {
namespace {

/// As in SimAI, whatever the size.
constexpr std::uint64_t kNvlsSteps = 4;

}  // namespace

NvlsPlan::NvlsPlan(const CollectiveRequest& request, const GroupLayout& layout)
    : m_ranks(layout.Size()),
      m_nvSwitches(layout.NvSwitches()),
      m_arrivalsOfBlock(kNvlsSteps * m_nvSwitches),
      m_chunkBytes(ShareOf(request.bytes, m_arrivalsOfBlock.size())) {}

ChunkCounts NvlsPlan::CountsOf(std::uint32_t member) const {
  const std::uint64_t chunks = kNvlsSteps * (member < m_ranks ? m_nvSwitches : m_ranks);
  return {chunks, chunks};
}

std::uint64_t NvlsPlan::TotalBytes() const {
  return 2 * m_chunkBytes * m_arrivalsOfBlock.size() * m_ranks;
}

void NvlsPlan::OnEntered(std::uint32_t member, std::vector<Chunk>& ready) {
  for (std::uint32_t channel = 0; channel < m_nvSwitches; ++channel) {
    ready.push_back(Upload(member, channel, 0));
  }
}

void NvlsPlan::OnSent(const Chunk& chunk, std::vector<Chunk>& ready) {
  if (chunk.sender >= m_ranks || chunk.step + 1 == kNvlsSteps) return;
  ready.push_back(Upload(chunk.sender, chunk.channel, chunk.step + 1));
}

void NvlsPlan::OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) {
  if (chunk.receiver < m_ranks || ++m_arrivalsOfBlock[chunk.block] < m_ranks) return;
  Chunk download = chunk;
  download.sender = chunk.receiver;
  download.action = ChunkAction::Copy;
  for (download.receiver = 0; download.receiver < m_ranks; ++download.receiver) {
    ready.push_back(download);
  }
}

Chunk NvlsPlan::Upload(std::uint32_t member, std::uint32_t channel, std::uint32_t step) const {
  return {.sender = member,
          .receiver = m_ranks + channel,
          .bytes = m_chunkBytes,
          .preparation = kChunkPreparation,
          .channel = channel,
          .step = step,
          .block = step * m_nvSwitches + channel,
          .action = ChunkAction::Reduce};
}

}  // namespace railyard
