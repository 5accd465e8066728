#include "astra/workload/traces/json-stream.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace railyard {
namespace {

using JsonType = JsonTokens::Type;

constexpr std::size_t kLargestPartBytes = std::size_t{256} << 20;

/// Characters as RapidJSON asks for them, with a count of lines and bytes.
class JsonCharacters {
 public:
  using Ch = char;

  JsonCharacters(std::function<std::string_view()> nextBlock, std::uint32_t firstLine)
      : m_nextBlock(std::move(nextBlock)), m_line(firstLine) {
    Refill();
  }

  char Peek() const { return *m_next; }
  char Take() {
    const char taken = *m_next;
    if (taken == '\n') ++m_line;
    if (++m_next == m_end) Refill();
    return taken;
  }
  std::size_t Tell() const { return m_bytesRead - static_cast<std::size_t>(m_end - m_next); }
  std::uint32_t Line() const { return m_line; }
  bool AtEnd() const { return m_next == &kEnd; }

  // RapidJSON names these, and calls them only to parse in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*character*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  static constexpr char kEnd = '\0';

  void Refill() {
    const std::string_view block = m_nextBlock();
    m_bytesRead += block.size();
    m_next = block.empty() ? &kEnd : block.data();
    m_end = m_next + std::max<std::size_t>(block.size(), 1);
  }

  std::function<std::string_view()> m_nextBlock;
  const char* m_next = nullptr;
  const char* m_end = nullptr;
  std::size_t m_bytesRead = 0;
  std::uint32_t m_line;
};

/// Gathers the tokens of the wanted parts, and lets the rest go by.
class PartCollector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, PartCollector> {
 public:
  PartCollector(const JsonCharacters& characters, const std::vector<JsonPart>& parts,
                JsonTokens& tokens)
      : m_characters(characters), m_parts(parts), m_tokens(tokens), m_seen(parts.size()) {}

  bool Null() { return Scalar(JsonType::Null, {}); }
  bool Bool(bool value) { return Scalar(JsonType::Boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned length, bool /*copy*/) {
    return Scalar(JsonType::Number, {text, length});
  }
  bool String(const char* text, unsigned length, bool /*copy*/) {
    return Scalar(JsonType::Text, {text, length});
  }
  bool Key(const char* text, unsigned length, bool /*copy*/) {
    m_key.assign(text, length);
    return true;
  }
  bool StartObject() { return Open(JsonType::Object); }
  bool StartArray() { return Open(JsonType::Array); }
  bool EndObject(unsigned /*members*/) { return Close(); }
  bool EndArray(unsigned /*items*/) { return Close(); }

  void ExpectEveryList() const {
    for (std::size_t i = 0; i < m_parts.size(); ++i) {
      if (m_parts[i].itemByItem && !m_seen[i]) {
        Fail(fmt::format("the file ends here, expected a list {}", m_parts[i].key));
      }
    }
  }

  [[noreturn]] void Fail(std::string_view message) const {
    throw InputError({m_tokens.source, m_characters.Line()}, message);
  }

 private:
  static constexpr std::size_t kDeepest = 200;

  bool Scalar(JsonType type, std::string_view text) {
    if (Begin(type, text) && m_open.empty()) Deliver();
    return true;
  }

  bool Open(JsonType type) {
    if (Begin(type, {})) m_open.push_back(m_tokens.tokens.size() - 1);
    if (++m_depth > kDeepest) Fail(fmt::format("values nest over {} deep", kDeepest));
    return true;
  }

  bool Close() {
    --m_depth;
    if (m_open.empty()) {
      m_part = nullptr;
      return true;
    }
    m_tokens.tokens[m_open.back()].next = static_cast<std::uint32_t>(m_tokens.tokens.size());
    m_open.pop_back();
    if (m_open.empty()) Deliver();
    return true;
  }

  /// Whether the value that begins here is kept.
  bool Begin(JsonType type, std::string_view text) {
    const bool kept = m_part != nullptr || EnterPart(type);
    if (kept) Append(type, text);
    m_key.clear();
    return kept;
  }

  bool EnterPart(JsonType type) {
    if (m_depth > 1 || (m_depth == 1 && m_key.empty())) return false;
    for (std::size_t i = 0; i < m_parts.size(); ++i) {
      if (m_parts[i].key != m_key || (m_parts[i].itemByItem && type != JsonType::Array)) continue;
      m_seen[i] = true;
      m_part = &m_parts[i];
      return !m_part->itemByItem;
    }
    return false;
  }

  void Append(JsonType type, std::string_view text) {
    std::string& characters = m_tokens.characters;
    const std::size_t count = m_tokens.tokens.size();
    if (m_open.empty()) {
      m_tokens.tokens.clear();
      characters.clear();
    } else if (characters.size() + count * sizeof(JsonTokens::Token) > kLargestPartBytes) {
      Fail("one record takes over 256 MiB, expected a list of small ones");
    }
    m_tokens.tokens.push_back({.type = type,
                               .offset = static_cast<std::uint32_t>(characters.size()),
                               .keyLength = static_cast<std::uint32_t>(m_key.size()),
                               .textLength = static_cast<std::uint32_t>(text.size()),
                               .next = static_cast<std::uint32_t>(m_tokens.tokens.size() + 1),
                               .line = m_characters.Line()});
    characters.append(m_key).append(text);
  }

  void Deliver() {
    m_part->take(JsonValue(m_tokens));
    if (!m_part->itemByItem) m_part = nullptr;
  }

  const JsonCharacters& m_characters;
  const std::vector<JsonPart>& m_parts;
  JsonTokens& m_tokens;
  std::vector<bool> m_seen;
  const JsonPart* m_part = nullptr;
  std::string m_key;
  std::size_t m_depth = 0;
  /// The arrays and objects among the tokens that have not ended.
  std::vector<std::size_t> m_open;
};

/// RapidJSON holds each string whole, and a small gzip file can unpack into an endless one.
struct BoundedAllocator : rapidjson::CrtAllocator {
  const PartCollector* collector = nullptr;

  void* Realloc(void* memory, std::size_t bytes, std::size_t newBytes) {
    if (bytes > kLargestPartBytes) collector->Fail("a value takes over 256 MiB, expected less");
    return CrtAllocator::Realloc(memory, bytes, newBytes);
  }
};

rapidjson::ParseResult ParseParts(JsonCharacters& characters, PartCollector& collector) {
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
  BoundedAllocator allocator;
  allocator.collector = &collector;
  using Utf8 = rapidjson::UTF8<>;
  return rapidjson::GenericReader<Utf8, Utf8, BoundedAllocator>(&allocator)
      .Parse<kFlags>(characters, collector);
}

}  // namespace

void StreamJson(TraceInput& input, const std::vector<JsonPart>& parts) {
  JsonCharacters characters([&] { return input.NextBlock(); }, 1);
  JsonTokens tokens{.source = input.Name()};
  PartCollector collector(characters, parts, tokens);
  const rapidjson::ParseResult result = ParseParts(characters, collector);
  const Location where{input.Name(), characters.Line()};
  if (result.IsError() && characters.AtEnd()) {
    throw InputError(where, "the file is truncated: it ends inside a JSON value");
  }
  if (!characters.AtEnd()) {
    throw InputError(
        where, fmt::format("corrupt JSON at byte {}: {}", characters.Tell(),
                           result.IsError() ? GetParseError_En(result.Code()) : "a NUL byte"));
  }
  collector.ExpectEveryList();
}

std::optional<JsonTokens> ParseEmbeddedJson(std::string_view text, const Location& where) {
  JsonCharacters characters([&] { return std::exchange(text, {}); },
                            static_cast<std::uint32_t>(where.line));
  JsonTokens tokens{.source = where.source};
  const std::vector<JsonPart> whole = {{.take = [](const JsonValue&) {}}};
  PartCollector collector(characters, whole, tokens);
  if (ParseParts(characters, collector).IsError()) return std::nullopt;
  return tokens;
}

}  // namespace railyard
