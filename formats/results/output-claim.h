#pragma once

#include <filesystem>
#include <string_view>

#include "common/error.h"
#include "common/log.h"
#include "common/output-file.h"

namespace railyard {

/// What becomes of a file in an output's place that the folder's index does not have.
enum class IfUnindexed {
  /// For an output that the user has named.
  Replace,
  Refuse,
  /// Renames it to NAME.earlier. For what is probably a result, such as a peer's program leaves.
  SetAside,
};

/// A file of the user's is where an output goes. Once it is moved, the same input will do.
class FileInTheWay : public InputError {
 public:
  using InputError::InputError;
};

/// The right to write a path, which every command takes for every output before it simulates or
/// writes anything. This is the one check that nothing is lost.
class OutputClaim {
 public:
  /// Throws InputError if `path`, by any link or spelling, is an input of this process, another of
  /// its outputs, or a file that `ifUnindexed` refuses.
  OutputClaim(std::filesystem::path path, const Log& log,
              IfUnindexed ifUnindexed = IfUnindexed::Refuse);
  OutputClaim(const OutputClaim&) = delete;
  OutputClaim& operator=(const OutputClaim&) = delete;
  ~OutputClaim();

  /// Whether a file that is not claimed is railyard's to delete.
  static bool MayDelete(const std::filesystem::path& path);

  const std::filesystem::path& Path() const { return m_path; }
  bool ReplacesFile() const { return m_replacesFile; }

  /// Sets aside what is there now, unless it may be replaced or the same as `successor`. A file
  /// that would have been refused can have come since the claim.
  void MakeWay(const std::filesystem::path& successor = {}) const;
  /// Makes way for `file`, which has this path, indexes it unless the user named it, and commits
  /// it.
  void Commit(OutputFile& file) const;
  void Write(std::string_view contents) const;
  /// Makes way and deletes the earlier file, unless it is a link.
  void Clear() const;

 private:
  bool IsObstructed() const;

  std::filesystem::path m_path;
  const Log& m_log;
  IfUnindexed m_ifUnindexed;
  /// With every link followed; empty for a device.
  std::filesystem::path m_target;
  bool m_replacesFile = false;
};

}  // namespace railyard
