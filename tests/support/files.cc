#include "tests/support/files.h"

#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "common/output-file.h"

namespace railyard::testing {

ScratchFolder::ScratchFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "railyard-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  m_path = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(m_path, ignored);
}

std::filesystem::path ScratchFolder::Write(const std::string& name,
                                           std::string_view contents) const {
  std::filesystem::path path = m_path / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

std::filesystem::path SourcePath(const std::string& relative) {
  return std::filesystem::path(RAILYARD_SOURCE_DIR) / relative;
}

std::filesystem::path ReferencePath(const std::string& relative) {
  std::filesystem::path path = std::filesystem::path(RAILYARD_REFERENCE_DATA) / relative;
  // A test that loops over an empty folder would pass without checking anything.
  if (is_directory(path) && is_empty(path)) throw std::runtime_error(path.string() + " is empty");
  return path;
}

bool HasReferenceData() {
  return std::filesystem::is_directory(std::filesystem::path(RAILYARD_REFERENCE_DATA) / "simai");
}

}  // namespace railyard::testing
