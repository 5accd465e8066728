#pragma once

#include <filesystem>
#include <string_view>

#include "cli/file-author.h"
#include "common/output-file.h"

namespace railyard {

/// The right to write a path, which every command takes for every output before it simulates or
/// writes anything. This is the one check that nothing is lost.
class OutputClaim {
 public:
  /// Ends the message about a file that is in the way.
  static constexpr std::string_view kAdvice = "move or delete it, or name another output";

  /// Throws InputError if `path`, by any link or spelling, is an input of this process, another of
  /// its outputs, or a file that railyard did not write or that has been changed since. With
  /// `isKnownOutput`, the caller knows that railyard wrote the file if it has no mark.
  explicit OutputClaim(std::filesystem::path path, bool isKnownOutput = false);
  OutputClaim(const OutputClaim&) = delete;
  OutputClaim& operator=(const OutputClaim&) = delete;
  ~OutputClaim();

  /// Whether a file that is not claimed is railyard's to delete.
  static bool MayDelete(const std::filesystem::path& path);

  const std::filesystem::path& Path() const { return m_path; }
  bool ReplacesFile() const { return m_author != FileAuthor::Nobody; }

  // These keep what is there as NAME.earlier if it may be the user's after all, or has become so
  // since the claim.

  /// Commits `file`, which has this path.
  void Commit(OutputFile& file) const;
  void Write(std::string_view contents) const;
  /// Deletes the earlier file, unless it is a link.
  void Clear() const;

 private:
  /// Gives where the file went; empty if there was no need.
  std::filesystem::path KeepIfDoubtful() const;

  std::filesystem::path m_path;
  /// With every link followed; empty for a device.
  std::filesystem::path m_target;
  FileAuthor m_author = FileAuthor::Nobody;
  std::filesystem::file_time_type m_lastWritten;
};

}  // namespace railyard
