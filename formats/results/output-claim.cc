#include "formats/results/output-claim.h"

#include <mutex>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "common/error.h"
#include "common/input-files.h"
#include "formats/results/folder-index.h"

namespace railyard {
namespace {

std::filesystem::path DraftOf(const std::filesystem::path& target) {
  return target.string() + ".partial";
}

/// The targets of the claims of this process, and their drafts.
class ClaimedPaths {
 public:
  /// False if it is taken.
  bool Add(const std::filesystem::path& target) {
    const std::scoped_lock lock(m_mutex);
    if (m_paths.contains(target) || m_paths.contains(DraftOf(target))) return false;
    m_paths.insert({target, DraftOf(target)});
    return true;
  }

  void Remove(const std::filesystem::path& target) {
    const std::scoped_lock lock(m_mutex);
    m_paths.erase(target);
    m_paths.erase(DraftOf(target));
  }

  bool Holds(const std::filesystem::path& target) {
    const std::scoped_lock lock(m_mutex);
    return m_paths.contains(target);
  }

 private:
  std::mutex m_mutex;
  std::set<std::filesystem::path> m_paths;
};

ClaimedPaths& AllClaims() {
  static ClaimedPaths claims;
  return claims;
}

/// Also follows a link to a file that is still to be made.
std::filesystem::path TargetOf(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code unknown;
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(path, unknown); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, unknown);
  }
  path = std::filesystem::absolute(path, unknown);
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, unknown);
  return unknown ? path : target;
}

/// An empty file, a device or a pipe has nothing to lose.
bool HasContents(const std::filesystem::path& path) {
  std::error_code notPlain;
  return std::filesystem::file_size(path, notPlain) > 0 && !notPlain;
}

bool IsPlainAndNoLink(const std::filesystem::path& path) {
  std::error_code unknown;
  return is_regular_file(std::filesystem::symlink_status(path, unknown));
}

}  // namespace

OutputClaim::OutputClaim(std::filesystem::path path, const Log& log, IfUnindexed ifUnindexed)
    : m_path(std::move(path)),
      m_log(log),
      m_ifUnindexed(ifUnindexed),
      m_replacesFile(HasContents(m_path)) {
  std::error_code unknown;
  if (m_path.empty() || std::filesystem::is_character_file(m_path, unknown)) return;
  const Location where{m_path.string()};
  m_target = TargetOf(m_path);
  for (const std::filesystem::path& file : {m_path, DraftOf(m_target)}) {
    if (!InputFiles::Holds(file)) continue;
    throw InputError({file.string()}, "this is an input, expected another file for the output");
  }
  if (m_ifUnindexed == IfUnindexed::Refuse && IsObstructed()) {
    throw FileInTheWay(where,
                       "railyard did not write this file, or it has changed since; move or delete "
                       "it, or name another output");
  }
  if (!AllClaims().Add(m_target)) {
    throw InputError(where, "two outputs have this name, expected a file for each");
  }
}

OutputClaim::~OutputClaim() {
  AllClaims().Remove(m_target);
}

bool OutputClaim::MayDelete(const std::filesystem::path& path) {
  return IsPlainAndNoLink(path) && !InputFiles::Holds(path) && !AllClaims().Holds(TargetOf(path)) &&
         IsIndexed(path);
}

void OutputClaim::MakeWay(const std::filesystem::path& successor) const {
  if (!IsObstructed() || (!successor.empty() && ChecksumOf(successor) == ChecksumOf(m_path)))
    return;
  std::filesystem::path kept = m_target.string() + ".earlier";
  for (int number = 2; exists(std::filesystem::symlink_status(kept)); ++number) {
    kept = fmt::format("{}.earlier-{}", m_target.string(), number);
  }
  std::filesystem::rename(m_target, kept);
  m_log.NoteOfFile(fmt::format("the earlier {} may be yours, and is kept as {}", m_path.string(),
                               kept.filename().string()));
}

/// The index comes first, so that neither a kill nor another process finds the file without it.
void OutputClaim::Commit(OutputFile& file) const {
  if (file.Close()) {
    MakeWay(file.ContentsPath());
    if (m_ifUnindexed != IfUnindexed::Replace) AddToIndex(m_path, file.ContentsPath());
  }
  file.Commit();
}

void OutputClaim::Write(std::string_view contents) const {
  OutputFile file(m_path);
  file.Write(contents);
  Commit(file);
}

void OutputClaim::Clear() const {
  if (!IsPlainAndNoLink(m_path)) return;
  MakeWay();
  std::filesystem::remove(m_path);
}

bool OutputClaim::IsObstructed() const {
  // In this order, as another runner of a study may delete the file meanwhile.
  return m_ifUnindexed != IfUnindexed::Replace && !IsIndexed(m_path) && HasContents(m_path);
}

}  // namespace railyard
