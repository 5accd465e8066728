#include "astra/simulation/checksum.h"

#include <fstream>
#include <vector>
#include <zlib.h>

namespace railyard {

std::optional<std::uint32_t> ChecksumOf(const std::filesystem::path& file) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(file, unknown)) return std::nullopt;
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> block(1U << 16U);
  uLong checksum = 0;
  while (stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0) {
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block.data()),
                     static_cast<uInt>(stream.gcount()));
  }
  return stream.eof() ? std::optional(static_cast<std::uint32_t>(checksum)) : std::nullopt;
}

}  // namespace railyard
