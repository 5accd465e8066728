#include "cli/output-claim.h"

#include <mutex>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "cli/console.h"
#include "common/error.h"
#include "common/file-mark.h"
#include "common/input-files.h"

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

/// The shell has opened such a file, and whether to empty it was for its user to say.
bool IsOpenDescriptor(const std::filesystem::path& path) {
  std::error_code unknown;
  return (path.string().starts_with("/dev/") || path.string().starts_with("/proc/")) &&
         std::filesystem::is_symlink(path, unknown);
}

std::filesystem::file_time_type LastWritten(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::last_write_time(path, absent);
}

void NoteKept(const std::filesystem::path& path, const std::filesystem::path& kept) {
  Console().Note(fmt::format("the earlier {} may hold changes of yours, and is kept as {}",
                             path.string(), kept.string()));
}

}  // namespace

OutputClaim::OutputClaim(std::filesystem::path path, bool isKnownOutput) : m_path(std::move(path)) {
  std::error_code unknown;
  if (m_path.empty() || std::filesystem::is_character_file(m_path, unknown)) return;
  const Location where{m_path.string()};
  m_target = TargetOf(m_path);
  for (const std::filesystem::path& file : {m_path, DraftOf(m_target)}) {
    if (!InputFiles::Holds(file)) continue;
    throw InputError({file.string()}, "this is an input, expected another file for the output");
  }
  m_lastWritten = LastWritten(m_path);
  if (!IsOpenDescriptor(m_path)) m_author = AuthorOf(m_path);
  if (isKnownOutput && ReplacesFile() && !std::filesystem::is_symlink(m_path, unknown) &&
      MarkOf(m_path) == FileMark::None) {
    m_author = FileAuthor::Railyard;
  }
  if (m_author == FileAuthor::Editor || m_author == FileAuthor::User) {
    throw InputError(where, fmt::format("{}, so it is not replaced; {}",
                                        m_author == FileAuthor::User
                                            ? "railyard did not write this file"
                                            : "this file has changed since railyard wrote it",
                                        kAdvice));
  }
  if (!AllClaims().Add(m_target)) {
    throw InputError(where, "two outputs have this name, expected a file for each");
  }
}

OutputClaim::~OutputClaim() {
  AllClaims().Remove(m_target);
}

bool OutputClaim::MayDelete(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!is_regular_file(std::filesystem::symlink_status(path, unknown))) return false;
  if (InputFiles::Holds(path) || AllClaims().Holds(TargetOf(path))) return false;
  const FileAuthor author = AuthorOf(path);
  return author == FileAuthor::Railyard || author == FileAuthor::Nobody;
}

void OutputClaim::Commit(OutputFile& file) const {
  const std::filesystem::path kept = file.Close() ? KeepIfDoubtful() : "";
  file.Commit();
  if (kept.empty()) return;
  if (DigestOf(kept) == DigestOf(m_target)) {
    std::filesystem::remove(kept);
  } else {
    NoteKept(m_path, kept);
  }
}

void OutputClaim::Write(std::string_view contents) const {
  OutputFile file(m_path);
  file.Write(contents);
  Commit(file);
}

void OutputClaim::Clear() const {
  std::error_code unknown;
  if (!is_regular_file(std::filesystem::symlink_status(m_path, unknown))) return;
  if (const std::filesystem::path kept = KeepIfDoubtful(); !kept.empty()) NoteKept(m_path, kept);
  std::filesystem::remove(m_path);
}

std::filesystem::path OutputClaim::KeepIfDoubtful() const {
  if (m_target.empty() || IsOpenDescriptor(m_path)) return {};
  const FileAuthor author = LastWritten(m_path) == m_lastWritten ? m_author : AuthorOf(m_path);
  if (author == FileAuthor::Nobody || author == FileAuthor::Railyard) return {};
  std::filesystem::path kept = m_target.string() + ".earlier";
  for (int number = 2; exists(std::filesystem::symlink_status(kept)); ++number) {
    kept = fmt::format("{}.earlier-{}", m_target.string(), number);
  }
  std::filesystem::rename(m_target, kept);
  return kept;
}

}  // namespace railyard
