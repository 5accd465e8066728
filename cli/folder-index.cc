#include "cli/folder-index.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>
#include <zlib.h>

#include <fmt/core.h>

#include "astra/results/summary-json.h"
#include "astra/studies/study-manifest.h"

namespace railyard {
namespace {

std::string FileListBeside(const std::filesystem::path& file) {
  std::ostringstream list;
  list << std::ifstream(file.parent_path() / kFileListName).rdbuf();
  return list.str();
}

std::string FileListLine(const std::filesystem::path& file, std::uint32_t checksum) {
  return fmt::format("{:08x} {}\n", checksum, file.filename().string());
}

bool HasIndexEntry(const std::filesystem::path& file, std::uint32_t checksum) {
  return FileListBeside(file).find(FileListLine(file, checksum)) != std::string::npos ||
         SummaryListsFile(file.parent_path() / kSummaryName, file.filename(), checksum);
}

/// Where no list has come with a study, its study.json stands for the files beside it.
bool IsOfUnlistedStudy(const std::filesystem::path& file) {
  const std::string name = file.filename();
  return (name == kStudyManifestName || std::ranges::count(kStudyOutputNames, name) > 0) &&
         FileListBeside(file).find(fmt::format(" {}\n", kStudyManifestName)) == std::string::npos &&
         IsStudyManifest(file.parent_path() / kStudyManifestName);
}

}  // namespace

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

bool IsIndexed(const std::filesystem::path& file) {
  const std::optional<std::uint32_t> checksum = ChecksumOf(file);
  return checksum && (HasIndexEntry(file, *checksum) || IsOfUnlistedStudy(file));
}

/// Lines are only ever appended, so commands that share a folder need no lock.
void AddToIndex(const std::filesystem::path& file, const std::filesystem::path& contents) {
  const std::optional<std::uint32_t> checksum = ChecksumOf(contents);
  if (!checksum || HasIndexEntry(file, *checksum)) return;
  std::ofstream(file.parent_path() / kFileListName, std::ios::app) << FileListLine(file, *checksum);
}

}  // namespace railyard
