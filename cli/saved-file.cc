#include "cli/saved-file.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <system_error>
#include <unistd.h>

#include "cli/console.h"
#include "common/error.h"
#include "common/input-files.h"
#include "common/output-file.h"

namespace railyard {
namespace {

bool FileHolds(const std::filesystem::path& path, std::string_view contents) {
  std::error_code unknown;
  if (std::filesystem::file_size(path, unknown) != contents.size()) return false;
  std::ifstream file(path, std::ios::binary);
  return std::equal(contents.begin(), contents.end(), std::istreambuf_iterator<char>(file),
                    std::istreambuf_iterator<char>());
}

bool HasContents(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::file_size(path, unknown) > 0 && !unknown;
}

}  // namespace

void NoteIfReplaced(const std::filesystem::path& path) {
  InputFiles::Protect(path);
  if (HasContents(path)) Console().Note("this replaces the earlier " + path.string());
}

void SaveFile(const std::filesystem::path& path, std::string_view contents) {
  OutputFile file(path);
  if (!FileHolds(path, contents)) NoteIfReplaced(path);
  file.Write(contents);
  file.Commit();
}

void RequireWritableFolder(const std::filesystem::path& path) {
  std::error_code unknown;
  std::filesystem::path existing = std::filesystem::absolute(path);
  const bool isNew = !std::filesystem::exists(existing, unknown);
  while (existing.has_relative_path() && !std::filesystem::exists(existing, unknown)) {
    existing = existing.parent_path();
  }
  // Permissions alone do not tell: root passes them, and a quota or a file system may still refuse.
  std::string probe = existing / ".railyard-XXXXXX";
  if (mkdtemp(probe.data()) == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    throw InputError(
        {path.string()},
        (isNew ? "cannot create the folder: " : "cannot write in the folder: ") + cause);
  }
  rmdir(probe.c_str());
}

}  // namespace railyard
