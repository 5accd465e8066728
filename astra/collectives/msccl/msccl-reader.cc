#include "astra/collectives/msccl/msccl-reader.h"

#include <algorithm>
#include <pugixml.hpp>
#include <utility>

#include <fmt/core.h>

#include "astra/collectives/msccl/msccl-verifier.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint32_t kMostMscclGpus = 1U << 16U;
constexpr std::uint32_t kMostMscclChunks = 1U << 20U;
constexpr std::uint32_t kMostMscclChannels = 1U << 10U;
/// The verifier follows every chunk of every step.
constexpr std::uint64_t kMostMscclChunksMoved = 1U << 24U;
/// MSCCL's limit for a file that gives no maxBytes.
constexpr std::uint64_t kUsualMscclMostBytes = 128U << 20U;

constexpr auto kMscclCollectives = std::to_array<std::pair<std::string_view, CollectiveKind>>({
    {"allreduce", CollectiveKind::AllReduce},
    {"allgather", CollectiveKind::AllGather},
    {"reduce_scatter", CollectiveKind::ReduceScatter},
    {"reducescatter", CollectiveKind::ReduceScatter},
    {"alltoall", CollectiveKind::AllToAll},
    {"broadcast", CollectiveKind::Broadcast},
    {"reduce", CollectiveKind::Reduce},
});

constexpr auto kMscclActions = std::to_array<std::pair<std::string_view, MscclAction>>({
    {"s", {.readsSource = true, .sends = true}},
    {"r", {.receives = true, .stores = true}},
    {"rcs", {.receives = true, .stores = true, .sends = true}},
    {"rrs", {.receives = true, .readsSource = true, .sends = true}},
    {"rrc", {.receives = true, .readsSource = true, .stores = true}},
    {"rrcs", {.receives = true, .readsSource = true, .stores = true, .sends = true}},
    {"cpy", {.readsSource = true, .stores = true}},
    {"re", {.readsSource = true, .readsDestination = true, .stores = true}},
    {"ra", {.readsSource = true, .readsDestination = true, .stores = true}},
    {"nop", {}},
});

/// An XML file that knows the lines of its elements.
class XmlFile {
 public:
  explicit XmlFile(const std::filesystem::path& path) : m_name(path.string()) {
    const std::string text = ReadTextFile(path);
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\n') m_lineEnds.push_back(static_cast<std::ptrdiff_t>(at));
    }
    const pugi::xml_parse_result result =
        m_document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (result.status != pugi::status_ok) {
      throw InputError(At(result.offset),
                       fmt::format("{}; expected MSCCL XML", ToLower(result.description())));
    }
  }

  pugi::xml_node Top() const { return m_document.document_element(); }
  Location At(std::ptrdiff_t offset) const {
    const auto end = std::lower_bound(m_lineEnds.begin(), m_lineEnds.end(), offset);
    return {m_name, static_cast<std::size_t>(end - m_lineEnds.begin()) + 1};
  }

 private:
  std::string m_name;
  std::vector<std::ptrdiff_t> m_lineEnds;
  pugi::xml_document m_document;
};

class XmlElement {
 public:
  XmlElement(const XmlFile& file, pugi::xml_node node, std::string_view expectedName)
      : m_file(&file), m_node(node) {
    if (EqualsIgnoringCase(node.name(), expectedName)) return;
    Fail(fmt::format("the element is {}, expected <{}>", Quoted(node.name()), expectedName));
  }

  Location Where() const { return m_file->At(m_node.offset_debug()); }
  [[noreturn]] void Fail(std::string_view message) const { throw InputError(Where(), message); }

  bool Has(const char* key) const { return !Attribute(key).empty(); }
  Fields Value(const char* key) const {
    if (!Has(key))
      Fail(fmt::format("<{}> has no {}, expected {}=\"...\"", m_node.name(), key, key));
    return {{Attribute(key).value()}, Where()};
  }
  std::uint32_t Count(const char* key, std::uint32_t least, std::uint32_t most) const {
    return Value(key).Count32(key, least, most);
  }
  /// Below `end`, or -1 for none.
  std::optional<std::uint32_t> Index(const char* key, std::size_t end) const {
    if (Value(key).Peek() == "-1") return std::nullopt;
    return Count(key, 0, static_cast<std::uint32_t>(end - 1));
  }
  template <typename Table>
  auto Meaning(const char* key, const Table& table) const {
    std::vector<std::string> words;
    words.reserve(table.size());
    for (const auto& entry : table) words.emplace_back(entry.first);
    return table.at(Value(key).Choice(key, words)).second;
  }

  /// The children, in the order of their attribute `key`, which must number them from 0.
  std::vector<XmlElement> Numbered(std::string_view name, const char* key) const {
    std::map<std::uint32_t, XmlElement> byNumber;
    for (const pugi::xml_node node : m_node.children()) {
      if (node.type() != pugi::node_element) continue;
      const XmlElement child(*m_file, node, name);
      const std::uint32_t number = child.Value(key).Count32(key);
      if (byNumber.emplace(number, child).second) continue;
      child.Fail(fmt::format("a second <{}> has {} {}; expected each once", name, key, number));
    }
    std::vector<XmlElement> children;
    for (const auto& [number, child] : byNumber) {
      if (number != children.size()) {
        child.Fail(fmt::format("{} is {}, expected {}: no <{}> has it", key, number,
                               children.size(), name));
      }
      children.push_back(child);
    }
    return children;
  }

 private:
  pugi::xml_attribute Attribute(const char* key) const {
    return m_node.find_attribute(
        [&](pugi::xml_attribute each) { return EqualsIgnoringCase(each.name(), key); });
  }

  const XmlFile* m_file;
  pugi::xml_node m_node;
};

MscclProgram ReadMscclHeader(const XmlElement& algo) {
  MscclProgram program{.where = algo.Where()};
  program.kind = algo.Meaning("coll", kMscclCollectives);
  program.protocol =
      static_cast<Protocol>(algo.Value("proto").Choice("proto", {"LL", "LL128", "Simple"}));
  program.gpus = algo.Count("ngpus", 2, kMostMscclGpus);
  program.chunks = algo.Count("nchunksperloop", 1, kMostMscclChunks);
  if (HasShares(program.kind) && program.chunks % program.gpus != 0) {
    algo.Fail(fmt::format("nchunksperloop is {}, expected a multiple of the {} GPUs",
                          program.chunks, program.gpus));
  }
  program.inPlace = algo.Value("inplace").Flag("inplace");
  program.outOfPlace =
      !program.inPlace || (algo.Has("outofplace") && algo.Value("outofplace").Flag("outofplace"));
  if (algo.Has("minBytes")) program.leastBytes = algo.Value("minBytes").Bytes("minBytes");
  // MSCCL's compiler writes 0 for no limit.
  const std::uint64_t most =
      algo.Has("maxBytes") ? algo.Value("maxBytes").Bytes("maxBytes") : kUsualMscclMostBytes;
  if (most > 0) program.mostBytes = most;
  if (most > 0 && most < program.leastBytes) {
    algo.Fail(fmt::format("minBytes is {}, expected at most maxBytes, which is {}",
                          program.leastBytes, most));
  }
  return program;
}

using ConnectionEnds = std::map<MscclProgram::Connection, std::uint32_t>;

std::string NameOfConnection(const MscclProgram::Connection& connection) {
  return fmt::format("channel {2} from GPU {0} to GPU {1}", connection[0], connection[1],
                     connection[2]);
}

/// Reads the GPUs into a program that has its header.
class MscclBodyReader {
 public:
  explicit MscclBodyReader(MscclProgram& program) : m_program(program) {}

  void Read(const XmlElement& algo) {
    const std::vector<XmlElement> gpus = algo.Numbered("gpu", "id");
    if (gpus.size() != m_program.gpus) {
      algo.Fail(fmt::format("ngpus is {}, but {} are described", m_program.gpus, gpus.size()));
    }
    m_program.firstOfGpu = {0};
    for (const XmlElement& gpu : gpus) ReadGpu(gpu);
    for (std::uint32_t i = 0; i < m_program.threadBlocks.size(); ++i) LinkDependencies(i);
    Connect();
  }

 private:
  void ReadGpu(const XmlElement& gpu) {
    const auto bufferSize = [&](const char* key, std::uint32_t expected) {
      const std::uint32_t size = gpu.Count(key, 0, kMostMscclChunks);
      if (size == 0 || size == expected) return size;
      gpu.Fail(fmt::format("{} is {}, expected 0 or {} for nchunksperloop {}", key, size, expected,
                           m_program.chunks));
    };
    m_bufferChunks = {bufferSize("i_chunks", m_program.InputChunks()),
                      bufferSize("o_chunks", m_program.OutputChunks()),
                      gpu.Count("s_chunks", 0, kMostMscclChunks)};
    const std::vector<XmlElement> elements = gpu.Numbered("tb", "id");
    for (const XmlElement& element : elements) ReadThreadBlock(element, elements.size());
    m_program.firstOfGpu.push_back(static_cast<std::uint32_t>(m_program.threadBlocks.size()));
  }

  void ReadThreadBlock(const XmlElement& element, std::size_t siblings) {
    const auto index = static_cast<std::uint32_t>(m_program.threadBlocks.size());
    MscclThreadBlock block{.gpu = static_cast<std::uint32_t>(m_program.firstOfGpu.size() - 1),
                           .id = index - m_program.firstOfGpu.back(),
                           .channel = element.Count("chan", 0, kMostMscclChannels - 1),
                           .line = element.Where().line};
    const std::optional<std::uint32_t> to = element.Index("send", m_program.gpus);
    const std::optional<std::uint32_t> from = element.Index("recv", m_program.gpus);
    if (to == block.gpu || from == block.gpu) {
      element.Fail(fmt::format("GPU {} is its own peer, expected another or -1", block.gpu));
    }
    const auto claim = [&](ConnectionEnds& ends, const MscclProgram::Connection& connection) {
      if (ends.try_emplace(connection, index).first->second == index) return;
      element.Fail(fmt::format("a second thread block uses {}; expected another chan",
                               NameOfConnection(connection)));
    };
    for (const XmlElement& step : element.Numbered("step", "s")) {
      const MscclAction& action = block.steps.emplace_back(ReadStep(step, siblings)).action;
      m_chunksMoved += block.steps.back().count;
      if (m_chunksMoved > kMostMscclChunksMoved) {
        step.Fail(
            fmt::format("the steps' cnt add up to over {}, expected less", kMostMscclChunksMoved));
      }
      if ((action.sends && !to) || (action.receives && !from)) {
        step.Fail("the step has no peer; expected one in its thread block's send or recv");
      }
      if (action.sends) claim(m_program.senderOn, {block.gpu, to.value_or(0), block.channel});
      if (action.receives) claim(m_receiverOn, {from.value_or(0), block.gpu, block.channel});
    }
    m_program.threadBlocks.push_back(std::move(block));
  }

  MscclStep ReadStep(const XmlElement& element, std::size_t threadBlocks) const {
    MscclStep step{.action = element.Meaning("type", kMscclActions),
                   .signals = element.Value("hasdep").Flag("hasdep"),
                   .line = element.Where().line};
    const MscclAction& action = step.action;
    if (action.readsSource || action.stores) step.count = element.Count("cnt", 1, kMostMscclChunks);
    if (action.readsSource) step.source = ReadPlace(element, "srcbuf", "srcoff", step.count);
    if (action.stores) step.destination = ReadPlace(element, "dstbuf", "dstoff", step.count);
    if (const std::optional<std::uint32_t> id = element.Index("depid", threadBlocks)) {
      step.dependency = {m_program.firstOfGpu.back() + *id, element.Value("deps").Count32("deps")};
    }
    return step;
  }

  MscclPlace ReadPlace(const XmlElement& step, const char* bufferKey, const char* offsetKey,
                       std::uint32_t count) const {
    const std::vector<std::string> names = {"i", "o", "s"};
    const std::size_t buffer = step.Value(bufferKey).Choice(bufferKey, names);
    const std::uint32_t offset = step.Count(offsetKey, 0, kMostMscclChunks);
    if (offset + count > m_bufferChunks.at(buffer)) {
      step.Fail(fmt::format("{} {} and cnt {} reach beyond the GPU's {}_chunks, which is {}",
                            offsetKey, offset, count, names[buffer], m_bufferChunks.at(buffer)));
    }
    return {static_cast<MscclBuffer>(buffer), offset};
  }

  void LinkDependencies(std::uint32_t index) {
    for (const MscclStep& step : m_program.threadBlocks[index].steps) {
      if (!step.dependency) continue;
      MscclThreadBlock& other = m_program.threadBlocks[step.dependency->threadBlock];
      const std::uint32_t awaited = step.dependency->step;
      if (awaited >= other.steps.size() || !other.steps[awaited].signals) {
        m_program.Fail(step.line, fmt::format("the step waits for step {} of thread block {}; "
                                              "expected a step there with hasdep=\"1\"",
                                              awaited, other.id));
      }
      if (other.dependents.empty() || other.dependents.back() != index) {
        other.dependents.push_back(index);
      }
    }
  }

  void Connect() {
    for (const auto& [connection, sender] : m_program.senderOn) {
      m_program.threadBlocks[sender].receiver = OtherEnd(m_receiverOn, connection, sender);
    }
    for (const auto& [connection, receiver] : m_receiverOn) {
      m_program.threadBlocks[receiver].sender = OtherEnd(m_program.senderOn, connection, receiver);
    }
  }

  std::uint32_t OtherEnd(const ConnectionEnds& ends, const MscclProgram::Connection& connection,
                         std::uint32_t index) const {
    const auto end = ends.find(connection);
    if (end != ends.end()) return end->second;
    m_program.Fail(
        m_program.threadBlocks[index].line,
        NameOfConnection(connection) +
            " is used at only this end; expected a thread block on the peer that uses it");
  }

  MscclProgram& m_program;
  /// Of the GPU being read, by MscclBuffer.
  std::array<std::uint32_t, 3> m_bufferChunks{};
  ConnectionEnds m_receiverOn;
  std::uint64_t m_chunksMoved = 0;
};

}  // namespace

MscclProgram ReadMscclXml(const std::filesystem::path& path) {
  const XmlFile file(path);
  const XmlElement algo(file, file.Top(), "algo");
  MscclProgram program = ReadMscclHeader(algo);
  program.name = "msccl:" + path.stem().string();
  MscclBodyReader(program).Read(algo);
  VerifyMsccl(program);
  return program;
}

}  // namespace railyard
