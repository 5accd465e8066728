#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace railyard {

/// The bytes of a plain or gzipped file, a block at a time. Text comes as UTF-8 with no mark.
class TraceInput {
 public:
  /// Like the other members, throws InputError for a file that is unreadable, cut short or corrupt.
  explicit TraceInput(const std::filesystem::path& path);

  const std::string& Name() const { return m_name; }
  /// The first block, for telling the format. Valid until the second call of NextBlock.
  std::string_view Head() const { return m_block; }
  /// Empty at the end of the file.
  std::string_view NextBlock();
  /// Throws InputError if a reader keeps more records than a real trace of this size could hold.
  void ExpectRoomFor(std::uint64_t records) const;

 private:
  void Fill();

  std::string m_name;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file;
  std::string m_block;
  bool m_headIsUnread = true;
  /// So far: as they are in the file, and unpacked.
  std::uint64_t m_storedBytes = 0;
  std::uint64_t m_bytes = 0;
};

}  // namespace railyard
