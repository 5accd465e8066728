#include "astra/workload/traces/trace-input.h"

#include <cerrno>
#include <system_error>
#include <utility>
#include <zlib.h>

#include <fmt/core.h>

#include "common/error.h"
#include "common/input-files.h"
#include "common/text-reader.h"

namespace railyard {

TraceInput::TraceInput(const std::filesystem::path& path)
    : m_name(path.string()), m_file(gzopen(path.c_str(), "rb"), gzclose) {
  if (!m_file) {
    throw InputError({m_name}, "cannot read the file: " + std::generic_category().message(errno));
  }
  InputFiles::Note(path);
  Fill();
  if (m_block.starts_with("\xff\xfe") || m_block.starts_with("\xfe\xff")) {
    m_block = ReadTextFile(path);
    m_file.reset();
  } else if (m_block.starts_with("\ufeff")) {
    m_block.erase(0, 3);
  }
}

std::string_view TraceInput::NextBlock() {
  if (!std::exchange(m_headIsUnread, false)) Fill();
  return m_block;
}

void TraceInput::Fill() {
  constexpr unsigned kBlockBytes = 1U << 18;
  m_block.resize(m_file ? kBlockBytes : 0);
  if (!m_file) return;
  const int count = gzread(m_file.get(), m_block.data(), kBlockBytes);
  int status = Z_OK;
  gzerror(m_file.get(), &status);
  if (status == Z_ERRNO) {
    throw InputError({m_name}, "cannot read the file: " + std::generic_category().message(errno));
  }
  if (status != Z_OK) {
    throw InputError({m_name}, fmt::format("the gzip data is {} near byte {}",
                                           status == Z_BUF_ERROR ? "truncated" : "corrupt",
                                           gzoffset(m_file.get())));
  }
  m_block.resize(static_cast<std::size_t>(count));
}

}  // namespace railyard
