#include "common/file-mark.h"

#include <array>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <sys/xattr.h>

namespace railyard {
namespace {

constexpr const char* kMarkAttribute = "user.railyard.digest";
constexpr std::string_view kGrowingMark = "any";

class MarkedFile {
 public:
  explicit MarkedFile(const std::filesystem::path& path) : m_file(std::fopen(path.c_str(), "re")) {}
  MarkedFile(const MarkedFile&) = delete;
  MarkedFile& operator=(const MarkedFile&) = delete;
  ~MarkedFile() {
    if (m_file != nullptr) static_cast<void>(std::fclose(m_file));
  }

  /// Empty if there is none.
  std::string Mark() const {
    std::array<char, 32> mark{};
    const ssize_t size =
        m_file == nullptr ? 0 : fgetxattr(fileno(m_file), kMarkAttribute, mark.data(), mark.size());
    return size > 0 ? std::string(mark.data(), static_cast<std::size_t>(size)) : "";
  }

  std::optional<std::size_t> Digest() const {
    if (m_file == nullptr) return std::nullopt;
    std::size_t digest = 0;
    std::array<char, 1 << 16> block{};
    while (const std::size_t size = std::fread(block.data(), 1, block.size(), m_file)) {
      digest = 31 * digest + std::hash<std::string_view>()({block.data(), size});
    }
    return std::ferror(m_file) == 0 ? std::optional(digest) : std::nullopt;
  }

 private:
  std::FILE* m_file;
};

void SetMark(const std::filesystem::path& path, std::string_view mark) {
  setxattr(path.c_str(), kMarkAttribute, mark.data(), mark.size(), 0);
}

}  // namespace

/// The mark and the contents are read from one open file, as another run may replace it meanwhile.
FileMark MarkOf(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return FileMark::None;
  const MarkedFile file(path);
  const std::string mark = file.Mark();
  if (mark.empty()) return FileMark::None;
  if (mark == kGrowingMark) return FileMark::Intact;
  const std::optional<std::size_t> digest = file.Digest();
  return digest && mark == std::to_string(*digest) ? FileMark::Intact : FileMark::Broken;
}

void MarkAsWritten(const std::filesystem::path& path) {
  if (const std::optional<std::size_t> digest = DigestOf(path)) {
    SetMark(path, std::to_string(*digest));
  }
}

void MarkAsGrowing(const std::filesystem::path& path) {
  SetMark(path, kGrowingMark);
}

std::optional<std::size_t> DigestOf(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return std::nullopt;
  return MarkedFile(path).Digest();
}

}  // namespace railyard
