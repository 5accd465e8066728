#include "common/text-reader.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <iconv.h>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "common/input-files.h"

namespace railyard {
namespace {

constexpr std::size_t kLargestTextBytes = std::size_t{4} << 30;
constexpr std::size_t kLongestLineBytes = std::size_t{64} << 20;

std::string FromUtf16(std::string bytes, const Location& file) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t inLeft = bytes.size();
  std::size_t outLeft = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &inLeft, &out, &outLeft);
  iconv_close(converter);
  if (inLeft != 0) throw InputError(file, "the file starts as UTF-16 but is not valid UTF-16");
  text.resize(text.size() - outLeft);
  return text;
}

bool StartsAsUtf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

void CheckTextSize(std::uintmax_t bytes, const Location& file) {
  if (bytes > kLargestTextBytes) throw InputError(file, "the file is over 4 GiB, expected less");
}

[[noreturn]] void RefuseBinary(std::string_view bytes, const Location& file) {
  if (bytes.starts_with("\x1f\x8b")) {
    throw InputError(file, "the file is gzipped, expected text; only traces may be compressed");
  }
  throw InputError(
      file, "the file holds NUL bytes, expected text in UTF-8, or UTF-16 with a byte-order mark");
}

std::string ReadBytes(const std::filesystem::path& path, const Location& file) {
  std::error_code hasNoSize;
  if (const auto size = std::filesystem::file_size(path, hasNoSize); !hasNoSize) {
    CheckTextSize(size, file);
  }
  InputFiles::Note(path);
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (stream.read(block.data(), block.size()) || stream.gcount() > 0) {
    const std::string_view read(block.data(), static_cast<std::size_t>(stream.gcount()));
    bytes += read;
    if (!StartsAsUtf16(bytes) && read.find('\0') != std::string_view::npos) {
      RefuseBinary(bytes, file);
    }
    CheckTextSize(bytes.size(), file);
  }
  if (!stream.eof()) {
    throw InputError(file, "cannot read the file: " + std::generic_category().message(errno));
  }
  return bytes;
}

void ReplaceAll(std::string& text, std::string_view from, char to) {
  std::size_t kept = text.find(from);
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size();) {
    const bool found = std::string_view(text).substr(i).starts_with(from);
    text[kept++] = found ? to : text[i];
    i += found ? from.size() : 1;
  }
  text.resize(kept);
}

std::string_view WithoutComment(std::string_view line) {
  for (std::size_t i = line.find_first_of("#/"); i != std::string_view::npos;
       i = line.find_first_of("#/", i + 1)) {
    const bool startsWord = i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t';
    if (startsWord && (line[i] == '#' || line.substr(i).starts_with("//"))) {
      return line.substr(0, i);
    }
  }
  return line;
}

}  // namespace

std::string ReadTextFile(const std::filesystem::path& path) {
  const Location file{path.string()};
  std::string text = ReadBytes(path, file);
  if (StartsAsUtf16(text)) text = FromUtf16(std::move(text), file);
  if (text.starts_with("\ufeff")) text.erase(0, 3);
  ReplaceAll(text, "\r\n", '\n');
  ReplaceAll(text, "\r", '\n');
  ReplaceAll(text, "\u00a0", ' ');  // the no-break space of text pasted from a web page
  return text;
}

TextReader::TextReader(const std::filesystem::path& path)
    : TextReader(path.string(), ReadTextFile(path)) {}

TextReader::TextReader(std::string name, std::string text)
    : m_name(std::move(name)), m_text(std::move(text)) {}

std::optional<Fields> TextReader::NextLine() {
  while (m_offset < m_text.size()) {
    const std::size_t end = std::min(m_text.find('\n', m_offset), m_text.size());
    const std::string_view line = std::string_view(m_text).substr(m_offset, end - m_offset);
    m_offset = end + 1;
    ++m_line;
    if (line.size() > kLongestLineBytes) {
      throw InputError(Where(), "the line is over 64 MiB, expected a shorter one");
    }
    Fields fields = Fields::Of(WithoutComment(line), Where());
    if (!fields.AtEnd()) return fields;
  }
  return std::nullopt;
}

Fields TextReader::RequireLine(std::string_view what) {
  auto line = NextLine();
  if (!line) {
    throw InputError({m_name, std::max<std::size_t>(m_line, 1)},
                     fmt::format("the file ends here, expected {}", what));
  }
  return std::move(*line);
}

}  // namespace railyard
