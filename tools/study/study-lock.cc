#include "tools/study/study-lock.h"

#include <cerrno>
#include <fcntl.h>
#include <system_error>
#include <unistd.h>

#include "common/error.h"
#include "formats/results/study-manifest.h"

namespace railyard {
namespace {

/// A length of 0 reaches to the end.
struct flock ByteRange(short type, off_t start, off_t length) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

bool IsLockedByAnother(int descriptor, off_t start, off_t length) {
  struct flock range = ByteRange(F_WRLCK, start, length);
  return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace

/// Each study shares a lock on a byte of its own, and looks for locks on the others.
StudyLock::StudyLock(const std::filesystem::path& folder, std::uint64_t identity)
    : m_descriptor(
          open((folder / kStudyStateFolder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  constexpr std::uint64_t kBytes = 1U << 30U;
  const auto own = static_cast<off_t>(1 + identity % kBytes);
  struct flock range = ByteRange(F_RDLCK, own, 1);
  std::string obstacle;
  if (m_descriptor < 0 || fcntl(m_descriptor, F_OFD_SETLK, &range) != 0) {
    obstacle = "cannot lock the folder: " + std::generic_category().message(errno);
  } else if (IsLockedByAnother(m_descriptor, 0, own) ||
             IsLockedByAnother(m_descriptor, own + 1, 0)) {
    obstacle = "a study with other cases is running here, expected a folder for each";
  }
  if (obstacle.empty()) return;
  if (m_descriptor >= 0) close(m_descriptor);
  throw InputError({folder.string()}, obstacle);
}

StudyLock::~StudyLock() {
  close(m_descriptor);
}

}  // namespace railyard
