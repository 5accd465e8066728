#pragma once

#include <filesystem>
#include <string_view>

#include "cli/output-claim.h"
#include "common/output-file.h"

namespace railyard {

/// A file outside a result folder. It is claimed and opened at once, so that a command can fail
/// before it does its work. The user is told, even under --quiet, if it replaces an earlier one.
class SavedFile {
 public:
  explicit SavedFile(const std::filesystem::path& path,
                     IfUnindexed ifUnindexed = IfUnindexed::Replace)
      : m_claim(path, ifUnindexed), m_file(path) {}

  OutputFile& File() { return m_file; }
  void Commit();
  /// Writes and commits, with no note if the file stays the same.
  void Save(std::string_view contents);

 private:
  OutputClaim m_claim;
  OutputFile m_file;
};

/// Throws InputError unless files can be made in `path`, once it is made.
void RequireWritableFolder(const std::filesystem::path& path);

}  // namespace railyard
