#include "astra/collectives/nccl/forest-plan.h"

#include <utility>

namespace railyard {

ForestPlan::ForestPlan(CollectiveKind kind, const NcclCommunicator& comm, Protocol protocol,
                       Forest forest)
    : NcclPlan(comm, protocol),
      m_forest(std::move(forest)),
      m_reduces(IsReduction(kind)),
      m_spreads(!m_reduces || kind == CollectiveKind::AllReduce),
      m_nodes(m_forest.vertices.size()),
      m_firstVertex(Layout().Size() + m_forest.switches, kNone) {
  for (auto vertex = static_cast<std::uint32_t>(m_nodes.size()); vertex-- > 0;) {
    const Forest::Vertex& shape = m_forest.vertices[vertex];
    m_nodes[vertex].nextOfPlace = std::exchange(m_firstVertex[shape.place], vertex);
    if (shape.parent == kNone) continue;
    Node& parent = m_nodes[shape.parent];
    m_nodes[vertex].nextSibling = std::exchange(parent.firstChild, vertex);
    ++parent.gathered.children;
    ++parent.spread.children;
  }
}

std::uint64_t ForestPlan::BytesOfBlock(const CollectiveRequest& /*request*/,
                                       std::uint32_t /*member*/, std::uint32_t block) const {
  return m_forest.slices.Of(block % m_forest.slices.Count());
}

ChunkCounts ForestPlan::CountsOf(std::uint32_t member) const {
  std::uint64_t parents = 0;
  std::uint64_t children = 0;
  for (auto vertex = m_firstVertex[member]; vertex != kNone; vertex = m_nodes[vertex].nextOfPlace) {
    if (!IsRoot(vertex)) ++parents;
    for (auto child = m_nodes[vertex].firstChild; child != kNone;
         child = m_nodes[child].nextSibling) {
      ++children;
    }
  }
  const std::uint64_t up = m_reduces ? m_forest.slicesOfATree : 0;
  const std::uint64_t down = m_spreads ? m_forest.slicesOfATree : 0;
  return {.sends = parents * up + children * down, .receives = children * up + parents * down};
}

std::uint64_t ForestPlan::TotalBytes() const {
  std::uint64_t bytes = 0;
  for (const Forest::Vertex& vertex : m_forest.vertices) {
    if (vertex.parent == kNone) continue;
    const std::uint32_t first = vertex.tree * m_forest.slicesOfATree % m_forest.slices.Count();
    bytes += m_forest.slices.Before(first + m_forest.slicesOfATree) - m_forest.slices.Before(first);
  }
  return m_reduces && m_spreads ? 2 * bytes : bytes;
}

void ForestPlan::Start(std::uint32_t member, std::vector<Chunk>& ready) {
  for (auto vertex = m_firstVertex[member]; vertex != kNone; vertex = m_nodes[vertex].nextOfPlace) {
    SendUp(vertex, ready);
    SendDown(vertex, ready);
    ServeChildren(vertex, ready);
  }
}

template <typename Count>
bool ForestPlan::Raise(Least& least, std::uint32_t parent, std::uint32_t before, Count count) {
  if (before != least.value || --least.children > 0) return false;
  least.value = kNone;
  for (auto child = m_nodes[parent].firstChild; child != kNone;
       child = m_nodes[child].nextSibling) {
    const std::uint32_t value = count(m_nodes[child]);
    if (value < least.value) least = {value, 0};
    if (value == least.value) ++least.children;
  }
  return true;
}

void ForestPlan::OnSent(const Chunk& chunk, std::vector<Chunk>& ready) {
  const std::uint32_t vertex = chunk.step / 2;
  const std::uint32_t parent = m_forest.vertices[vertex].parent;
  if (chunk.step % 2 == 0) {
    ++m_nodes[vertex].up.progress.sent;
    SendUp(vertex, ready);
    ServeChildren(vertex, ready);
    return;
  }
  const std::uint32_t before = m_nodes[vertex].down.progress.sent++;
  SendDown(vertex, ready);
  const auto sent = [](const Node& child) { return child.down.progress.sent; };
  if (!Raise(m_nodes[parent].spread, parent, before, sent)) return;
  SendDown(parent, ready);
  if (IsRoot(parent)) ServeChildren(parent, ready);
}

void ForestPlan::OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) {
  const std::uint32_t vertex = chunk.step / 2;
  const bool wentDown = chunk.step % 2 == 1;
  Edge& edge = wentDown ? m_nodes[vertex].down : m_nodes[vertex].up;
  const std::uint32_t before = edge.arrived;
  CountArrival(chunk.step, chunk.block % m_forest.slicesOfATree, edge.arrived);
  if (edge.arrived == before) return;
  if (wentDown) {
    SendDown(vertex, ready);
    ServeChildren(vertex, ready);
    return;
  }
  const std::uint32_t parent = m_forest.vertices[vertex].parent;
  const auto arrived = [](const Node& child) { return child.up.arrived; };
  if (!Raise(m_nodes[parent].gathered, parent, before, arrived)) return;
  SendUp(parent, ready);
  if (IsRoot(parent)) ServeChildren(parent, ready);
}

void ForestPlan::ServeChildren(std::uint32_t vertex, std::vector<Chunk>& ready) {
  for (auto child = m_nodes[vertex].firstChild; child != kNone;
       child = m_nodes[child].nextSibling) {
    SendUp(child, ready);
    SendDown(child, ready);
  }
}

// In both directions, a slot is free once its slice has been passed on, or has come to its end.

void ForestPlan::SendUp(std::uint32_t vertex, std::vector<Chunk>& ready) {
  const Forest::Vertex& shape = m_forest.vertices[vertex];
  if (!m_reduces || IsRoot(vertex) || !HasEntered(shape.place)) return;
  const Node& node = m_nodes[vertex];
  const Node& parent = m_nodes[shape.parent];
  const std::uint32_t summed = IsLeaf(vertex) ? m_forest.slicesOfATree : node.gathered.value;
  const std::uint32_t freedByRoot = m_spreads ? parent.spread.value : parent.gathered.value;
  const std::uint32_t freed = IsRoot(shape.parent) ? freedByRoot : parent.up.progress.sent;
  while (
      node.up.progress.posted < summed &&
      MayPost(node.up.progress, shape.up, m_forest.vertices[shape.parent].place, freed + kSlots)) {
    ready.push_back(NextSlice(vertex, false));
  }
}

void ForestPlan::SendDown(std::uint32_t vertex, std::vector<Chunk>& ready) {
  const Forest::Vertex& shape = m_forest.vertices[vertex];
  if (!m_spreads || IsRoot(vertex) || !HasEntered(m_forest.vertices[shape.parent].place)) return;
  const Node& node = m_nodes[vertex];
  const Node& parent = m_nodes[shape.parent];
  const std::uint32_t heldByRoot = m_reduces ? parent.gathered.value : m_forest.slicesOfATree;
  const std::uint32_t held = IsRoot(shape.parent) ? heldByRoot : parent.down.arrived;
  const std::uint32_t freed = IsLeaf(vertex) ? node.down.arrived : node.spread.value;
  while (node.down.progress.posted < held &&
         MayPost(node.down.progress, shape.down, shape.place, freed + kSlots)) {
    ready.push_back(NextSlice(vertex, true));
  }
}

Chunk ForestPlan::NextSlice(std::uint32_t vertex, bool goesDown) {
  const Forest::Vertex& shape = m_forest.vertices[vertex];
  const std::uint32_t above = m_forest.vertices[shape.parent].place;
  const std::uint32_t slice =
      (goesDown ? m_nodes[vertex].down : m_nodes[vertex].up).progress.posted++;
  const std::uint32_t block = shape.tree * m_forest.slicesOfATree + slice;
  const Hop& hop = goesDown ? shape.down : shape.up;
  return GetPacing().Apply(hop, {.sender = goesDown ? above : shape.place,
                                 .receiver = goesDown ? shape.place : above,
                                 .bytes = m_forest.slices.Of(block % m_forest.slices.Count()),
                                 .channel = shape.tree,
                                 .step = 2 * vertex + (goesDown ? 1 : 0),
                                 .block = block,
                                 .action = goesDown ? ChunkAction::Copy : shape.actionUp,
                                 .connection = ConnectionOf(shape.connection, shape.tree)});
}

}  // namespace railyard
