#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace railyard {

/// A file that appears under its name whole or not at all: it is written beside its destination, as
/// a locked NAME.partial, and renamed by Commit. Devices and pipes are written directly. It
/// replaces whatever is there, so a command first takes an OutputClaim.
class OutputFile {
 public:
  /// Throws InputError if the file cannot be created, or exists and is read-only.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { DropDraft(); }

  const std::filesystem::path& Path() const { return m_path; }
  /// Where what has been written is now.
  const std::filesystem::path& ContentsPath() const {
    return m_draftPath.empty() ? m_path : m_draftPath;
  }
  /// Whether another, in any process, was writing this file already. The last to commit wins.
  bool HasRival() const { return m_hasRival; }

  void Write(std::string_view bytes);
  /// Ends the writing. False if anything could not be written, as on a full disk.
  bool Close();
  /// Closes the file and names it. Throws std::runtime_error if it is not whole.
  void Commit();

 private:
  void ClaimDraft();
  void DropDraft();
  void NoteFailure();

  std::filesystem::path m_path;
  /// With links followed.
  std::filesystem::path m_destination;
  std::filesystem::path m_draftPath;
  int m_draftLock = -1;
  bool m_hasRival = false;
  std::ofstream m_stream;
  /// The errno of the first write that failed.
  int m_writeError = 0;
};

}  // namespace railyard
