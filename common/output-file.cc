#include "common/output-file.h"

#include <cerrno>
#include <fcntl.h>
#include <string>
#include <sys/file.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <utility>

#include "common/error.h"

namespace railyard {
namespace {

std::string CannotWrite(const std::filesystem::path& path, int error) {
  return path.string() + ": cannot write the file: " + std::generic_category().message(error);
}

/// The file that a draft is to become; empty for one that must be written directly.
std::filesystem::path DestinationOf(const std::filesystem::path& path) {
  std::error_code unknown;
  const auto status = std::filesystem::symlink_status(path, unknown);
  if (is_regular_file(status) || (path.has_filename() && !exists(status))) return path;
  // The likes of /dev/stdout lead to a file that is open already, and must stay the same file.
  const bool isDescriptor =
      path.string().starts_with("/dev/") || path.string().starts_with("/proc/");
  if (isDescriptor || !std::filesystem::is_regular_file(path, unknown)) return {};
  return std::filesystem::canonical(path, unknown);
}

bool IsStillNamed(int descriptor, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : m_path(std::move(path)), m_destination(DestinationOf(m_path)) {
  if (!m_destination.empty()) ClaimDraft();
  m_stream.open(ContentsPath(), std::ios::binary);
  if (m_stream) return;
  const int error = errno;
  DropDraft();
  throw InputError(CannotWrite(m_path, error));
}

void OutputFile::Write(std::string_view bytes) {
  m_stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!m_stream) NoteFailure();
}

bool OutputFile::Close() {
  if (m_stream.is_open()) m_stream.close();
  if (!m_stream) NoteFailure();
  return m_writeError == 0;
}

void OutputFile::Commit() {
  if (Close() && !m_draftPath.empty() && rename(m_draftPath.c_str(), m_destination.c_str()) != 0) {
    NoteFailure();
  }
  if (m_writeError != 0) throw std::runtime_error(CannotWrite(m_path, m_writeError));
  m_draftPath.clear();
  DropDraft();
}

/// A lock ends with its holder, so a draft that a killed run left is simply taken over. On a file
/// system without locks, rivals go unnoticed, and each writes a draft of its own.
void OutputFile::ClaimDraft() {
  if (access(m_destination.c_str(), W_OK) != 0 && errno != ENOENT) {
    throw InputError(CannotWrite(m_path, errno));
  }
  for (int number = 1; m_draftPath.empty(); ++number) {
    const std::string draft =
        m_destination.string() + (number == 1 ? "" : "." + std::to_string(number)) + ".partial";
    const int lock = open(draft.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (lock < 0) {
      const int error = errno;
      std::error_code unknown;
      if (exists(std::filesystem::symlink_status(draft, unknown))) continue;  // another user's
      throw InputError(CannotWrite(m_path, error));
    }
    const bool isLocked = flock(lock, LOCK_EX | LOCK_NB) == 0;
    if (isLocked ? !IsStillNamed(lock, draft) : errno == EWOULDBLOCK) {
      m_hasRival = true;
      close(lock);
    } else if (isLocked) {
      m_draftLock = lock;
      m_draftPath = draft;
    } else {
      close(lock);
      unlink(draft.c_str());
      m_draftPath = m_destination.string() + ".pid" + std::to_string(getpid()) + ".partial";
    }
  }
}

void OutputFile::DropDraft() {
  if (!m_draftPath.empty()) unlink(m_draftPath.c_str());
  m_draftPath.clear();
  if (m_draftLock >= 0) close(std::exchange(m_draftLock, -1));
}

/// The draft goes at once, so that on a full disk the other files may have its room.
void OutputFile::NoteFailure() {
  if (m_writeError != 0) return;
  m_writeError = errno != 0 ? errno : EIO;
  m_stream.close();
  DropDraft();
}

}  // namespace railyard
