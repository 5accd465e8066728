#pragma once

#include <filesystem>
#include <string_view>

#include "common/output-file.h"
#include "formats/results/output-claim.h"

namespace railyard {

/// A file outside a result folder. It is claimed and opened at once, so that a command can fail
/// before it does its work. The user is told, even under --quiet, if it replaces an earlier one.
class SavedFile {
 public:
  SavedFile(const std::filesystem::path& path, const Log& log,
            IfUnindexed ifUnindexed = IfUnindexed::Replace)
      : m_log(log), m_claim(path, log, ifUnindexed), m_file(path) {}

  OutputFile& File() { return m_file; }
  void Commit();
  /// Writes and commits, with no note if the file stays the same.
  void Save(std::string_view contents);

 private:
  const Log& m_log;
  OutputClaim m_claim;
  OutputFile m_file;
};

/// Throws InputError unless files can be made in `path`, once it is made.
void RequireWritableFolder(const std::filesystem::path& path);

}  // namespace railyard
