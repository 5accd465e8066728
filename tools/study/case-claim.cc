#include "tools/study/case-claim.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace railyard {

CaseClaim::CaseClaim(std::filesystem::path path)
    : m_path(std::move(path)),
      m_descriptor(open(m_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)),
      m_isHeld(m_descriptor >= 0 && flock(m_descriptor, LOCK_EX | LOCK_NB) == 0) {
  if (m_isHeld || errno == EWOULDBLOCK) return;
  const int error = errno;
  if (m_descriptor >= 0) close(m_descriptor);
  throw std::system_error(error, std::generic_category(),
                          m_path.string() + ": cannot lock the file");
}

CaseClaim::~CaseClaim() {
  // A child that is just starting shares the lock until its exec.
  if (m_isHeld) flock(m_descriptor, LOCK_UN);
  close(m_descriptor);
}

/// In place, since the lock belongs to this file and not to its name.
void CaseClaim::Record(const std::string& contents) const {
  if (ftruncate(m_descriptor, 0) == 0 &&
      pwrite(m_descriptor, contents.data(), contents.size(), 0) == std::ssize(contents)) {
    return;
  }
  throw std::system_error(errno, std::generic_category(),
                          m_path.string() + ": cannot write the file");
}

}  // namespace railyard
