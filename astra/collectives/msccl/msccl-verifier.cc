#include "astra/collectives/msccl/msccl-verifier.h"

#include <algorithm>
#include <list>
#include <random>
#include <set>

#include <fmt/core.h>

namespace railyard {
namespace {

/// A sum of GPUs' inputs for one block of the collective's buffer.
struct SymbolicSum {
  std::uint32_t block = 0;
  /// 0 for garbage: memory that nothing has written, or a sum over different blocks.
  std::uint64_t terms = 0;
  /// The sum of a random number for each term's GPU.
  std::uint64_t fingerprint = 0;
  /// The step that stored it.
  std::size_t line = 0;

  SymbolicSum operator+(const SymbolicSum& other) const {
    if (terms == 0 || other.terms == 0 || block != other.block) return {};
    return {block, terms + other.terms, fingerprint + other.fingerprint};
  }
  bool operator==(const SymbolicSum& other) const {
    return block == other.block && terms == other.terms && fingerprint == other.fingerprint;
  }
};

std::string NameOfThreadBlock(const MscclThreadBlock& block) {
  return fmt::format("thread block {} of GPU {}", block.id, block.gpu);
}

/// The buffers of all the GPUs.
class SymbolicMemory {
 public:
  SymbolicMemory(const MscclProgram& program, bool inPlace)
      : m_program(program), m_inPlace(inPlace), m_marks(program.gpus), m_stored(program.gpus) {
    std::generate(m_marks.begin(), m_marks.end(), std::mt19937_64());
    for (const std::uint64_t mark : m_marks) m_markOfAll += mark;
  }

  SymbolicSum Load(std::uint32_t gpu, MscclPlace place) const {
    place = Resolve(gpu, place);
    const auto stored = m_stored[gpu].find(place);
    if (stored != m_stored[gpu].end()) return stored->second;
    if (place.buffer != MscclBuffer::Input) return {};
    const bool gathers = m_program.kind == CollectiveKind::AllGather;
    return InputOf(gpu, gathers ? gpu * Share() + place.offset : place.offset);
  }
  void Store(std::uint32_t gpu, MscclPlace place, const SymbolicSum& sum) {
    m_stored[gpu][Resolve(gpu, place)] = sum;
  }

  /// The GPU that the results point to; if they point to none, any will show them to be wrong.
  std::uint32_t Root() const {
    for (std::uint32_t gpu = 0; gpu < m_program.gpus; ++gpu) {
      const bool isRoot = OnlyRootGives(m_program.kind)
                              ? Load(0, {MscclBuffer::Output, 0}) == InputOf(gpu, 0)
                              : Load(gpu, {MscclBuffer::Output, 0}) == SumOfAll(0);
      if (isRoot) return gpu;
    }
    return 0;
  }

  void CheckOutput(std::uint32_t gpu, std::string_view hint) const {
    for (std::uint32_t offset = 0; offset < m_program.OutputChunks(); ++offset) {
      const SymbolicSum held = Load(gpu, {MscclBuffer::Output, offset});
      const SymbolicSum expected = Expected(gpu, offset);
      if (held == expected) continue;
      m_program.Fail(held.line == 0 ? m_program.where.line : held.line,
                     fmt::format("the {} is wrong {}: GPU {} ends with {} in output chunk {}, "
                                 "expected {}{}",
                                 NameOf(m_program.kind), m_inPlace ? "in place" : "out of place",
                                 gpu, Describe(held), offset, Describe(expected), hint));
    }
  }

 private:
  std::uint32_t Share() const { return m_program.chunks / m_program.gpus; }
  SymbolicSum InputOf(std::uint32_t gpu, std::uint32_t block) const {
    return {block, 1, m_marks[gpu]};
  }
  SymbolicSum SumOfAll(std::uint32_t block) const { return {block, m_program.gpus, m_markOfAll}; }

  /// In place, the smaller of input and output is the GPU's share of the larger.
  MscclPlace Resolve(std::uint32_t gpu, MscclPlace place) const {
    if (!m_inPlace || place.buffer != MscclBuffer::Output) return place;
    const std::uint32_t own = gpu * Share();
    if (m_program.kind == CollectiveKind::AllGather) {
      if (place.offset / Share() != gpu) return place;
      return {MscclBuffer::Input, place.offset - own};
    }
    const bool scatters = m_program.kind == CollectiveKind::ReduceScatter;
    return {MscclBuffer::Input, scatters ? own + place.offset : place.offset};
  }

  SymbolicSum Expected(std::uint32_t gpu, std::uint32_t offset) const {
    switch (m_program.kind) {
      case CollectiveKind::AllGather:
        return InputOf(offset / Share(), offset);
      case CollectiveKind::AllToAll:
        return InputOf(offset / Share(), gpu * Share() + offset % Share());
      case CollectiveKind::Broadcast:
        return InputOf(m_program.root, offset);
      case CollectiveKind::ReduceScatter:
        return SumOfAll(gpu * Share() + offset);
      default:
        return SumOfAll(offset);
    }
  }

  std::string Describe(const SymbolicSum& sum) const {
    if (sum.terms == 0) return "unwritten memory or a sum of different chunks";
    if (sum.terms == 1) {
      const auto gpu = std::find(m_marks.begin(), m_marks.end(), sum.fingerprint) - m_marks.begin();
      return fmt::format("GPU {}'s chunk {}", gpu, sum.block);
    }
    if (sum == SumOfAll(sum.block))
      return fmt::format("the sum of every GPU's chunk {}", sum.block);
    return fmt::format("a sum of {} copies of chunk {}", sum.terms, sum.block);
  }

  const MscclProgram& m_program;
  bool m_inPlace;
  std::vector<std::uint64_t> m_marks;
  std::uint64_t m_markOfAll = 0;
  std::vector<std::map<MscclPlace, SymbolicSum>> m_stored;
};

/// One run of a program's steps, in which the first or the last thread block that can move does.
class SymbolicMscclRun {
 public:
  SymbolicMscclRun(MscclProgram& program, SymbolicMemory& memory)
      : m_program(program),
        m_blocks(program.threadBlocks),
        m_memory(memory),
        m_done(m_blocks.size()),
        m_outbox(m_blocks.size()) {}

  void Run(bool lastFirst) {
    std::set<std::uint32_t> awake;
    for (std::uint32_t index = 0; index < m_blocks.size(); ++index) awake.insert(index);
    while (!awake.empty()) {
      const std::uint32_t index = lastFirst ? *awake.rbegin() : *awake.begin();
      if (HasEnded(index) || WaitOf(index)) {
        awake.erase(index);
        continue;
      }
      Execute(index);
      const MscclThreadBlock& block = m_blocks[index];
      awake.insert({block.sender, block.receiver});
      awake.insert(block.dependents.begin(), block.dependents.end());
    }
    for (std::uint32_t index = 0; index < m_blocks.size(); ++index) {
      if (!HasEnded(index)) ExplainDeadlock(index);
    }
    for (const std::list<Message>& unread : m_outbox) {
      if (!unread.empty()) m_program.Fail(unread.front().line, "no step receives what this sends");
    }
  }

 private:
  struct Message {
    std::vector<SymbolicSum> sums;
    std::size_t line = 0;
  };

  struct Wait {
    std::string_view forWhat;
    std::uint32_t on = 0;
  };

  bool HasEnded(std::uint32_t index) const { return m_done[index] == m_blocks[index].steps.size(); }
  MscclStep& NextStep(std::uint32_t index) const { return m_blocks[index].steps[m_done[index]]; }

  std::optional<Wait> WaitOf(std::uint32_t index) const {
    const MscclThreadBlock& block = m_blocks[index];
    const MscclStep& step = NextStep(index);
    if (step.dependency && m_done[step.dependency->threadBlock] <= step.dependency->step) {
      return Wait{"a step of", step.dependency->threadBlock};
    }
    if (step.action.receives && m_outbox[block.sender].empty()) {
      return Wait{"data from", block.sender};
    }
    if (step.action.sends && m_outbox[index].size() == m_program.SendsInBuffer()) {
      return Wait{"room in the buffer of", block.receiver};
    }
    return std::nullopt;
  }

  std::vector<SymbolicSum> Receive(std::uint32_t sender, const MscclStep& step) {
    Message message = std::move(m_outbox[sender].front());
    m_outbox[sender].pop_front();
    if (message.sums.size() != step.count) {
      m_program.Fail(step.line, fmt::format("cnt is {}, expected the {} of the send on line {}",
                                            step.count, message.sums.size(), message.line));
    }
    return std::move(message.sums);
  }

  void Execute(std::uint32_t index) {
    const MscclThreadBlock& block = m_blocks[index];
    MscclStep& step = NextStep(index);
    const MscclAction& action = step.action;
    std::vector<SymbolicSum> sums(step.count);
    if (action.receives) sums = Receive(block.sender, step);
    for (std::uint32_t i = 0; i < step.count; ++i) {
      const MscclPlace destination{step.destination.buffer, step.destination.offset + i};
      if (action.readsSource) {
        const SymbolicSum own =
            m_memory.Load(block.gpu, {step.source.buffer, step.source.offset + i});
        sums[i] = action.receives ? sums[i] + own : own;
      }
      if (action.readsDestination) sums[i] = sums[i] + m_memory.Load(block.gpu, destination);
      sums[i].line = step.line;
      if (action.stores) m_memory.Store(block.gpu, destination, sums[i]);
    }
    if (action.sends) {
      const bool isPartial = IsReduction(m_program.kind) && sums[0].terms < m_program.gpus;
      step.firstBlock = sums[0].block;
      step.effect = isPartial ? ChunkAction::Reduce : ChunkAction::Copy;
      m_outbox[index].push_back({std::move(sums), step.line});
    }
    ++m_done[index];
  }

  /// Follows the waits from a stuck thread block, to one that has ended or back to one on the way.
  [[noreturn]] void ExplainDeadlock(std::uint32_t first) const {
    constexpr std::size_t kMostLinksTold = 6;
    std::string chain = NameOfThreadBlock(m_blocks[first]);
    std::string_view ending = ", which closes the circle";
    std::set<std::uint32_t> seen;
    for (std::uint32_t index = first; seen.insert(index).second;) {
      if (seen.size() > kMostLinksTold) {
        ending = ", and so on";
        break;
      }
      const Wait wait = WaitOf(index).value_or(Wait{});
      chain +=
          fmt::format("{} waits on line {} for {} {}", index == first ? "" : ", which",
                      NextStep(index).line, wait.forWhat, NameOfThreadBlock(m_blocks[wait.on]));
      if (HasEnded(wait.on)) {
        ending = ", which has ended";
        break;
      }
      index = wait.on;
    }
    m_program.Fail(NextStep(first).line, fmt::format("deadlock: {}{}", chain, ending));
  }

  const MscclProgram& m_program;
  std::vector<MscclThreadBlock>& m_blocks;
  SymbolicMemory& m_memory;
  std::vector<std::size_t> m_done;
  /// By sender.
  std::vector<std::list<Message>> m_outbox;
};

void VerifyMscclRun(MscclProgram& program, bool inPlace, bool lastFirst) {
  SymbolicMemory memory(program, inPlace);
  SymbolicMscclRun(program, memory).Run(lastFirst);
  if (IsRooted(program.kind)) program.root = memory.Root();
  const std::string_view hint =
      lastFirst ? "; it is right in another order of the steps, so a dependency is missing" : "";
  for (std::uint32_t gpu = 0; gpu < program.gpus; ++gpu) {
    if (gpu == program.root || !OnlyRootTakes(program.kind)) memory.CheckOutput(gpu, hint);
  }
}

}  // namespace

void VerifyMsccl(MscclProgram& program) {
  for (const bool inPlace : {true, false}) {
    if (!(inPlace ? program.inPlace : program.outOfPlace)) continue;
    for (const bool lastFirst : {false, true}) VerifyMscclRun(program, inPlace, lastFirst);
  }
}

}  // namespace railyard
