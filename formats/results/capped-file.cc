#include "formats/results/capped-file.h"

#include <fmt/core.h>

namespace railyard {

void CappedFile::WarnIfCut(Log& log, std::string_view limitKey) const {
  if (!IsCut() || m_file.Path() == "/dev/null") return;
  log.Warn(fmt::format("{} stops after {} lines; raise {} to get the rest",
                       m_file.Path().filename().string(), m_mostLines, limitKey));
}

}  // namespace railyard
