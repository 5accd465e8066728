#include "formats/results/saved-file.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <unistd.h>

#include "common/error.h"
#include "formats/results/folder-index.h"

namespace railyard {

void SavedFile::Commit() {
  if (m_claim.ReplacesFile())
    m_log.NoteOfFile("this replaces the earlier " + m_file.Path().string());
  m_claim.Commit(m_file);
}

void SavedFile::Save(std::string_view contents) {
  m_file.Write(contents);
  if (m_file.Close() && ChecksumOf(m_file.ContentsPath()) != ChecksumOf(m_file.Path())) {
    Commit();
  } else {
    m_claim.Commit(m_file);
  }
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
