#include "astra/workload/traces/trace-input.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>
#include <zlib.h>

#include <fmt/core.h>

#include "common/error.h"
#include "common/input-files.h"
#include "common/text-reader.h"

namespace railyard {
namespace {

// A recording's times and ids change from record to record, so gzip packs it some 10 to 40 times.
// Only a file that repeats itself goes much further, and it may do so within the allowances.
constexpr std::uint64_t kUnpackedBytesAllowance = std::uint64_t{256} << 20;
constexpr std::uint64_t kMostExpansion = 100;
constexpr std::uint64_t kRecordsAllowance = std::uint64_t{1} << 21;
constexpr std::uint64_t kLeastBytesOfARecord = 4;
constexpr std::uint64_t kMostTraceRecords = std::uint64_t{1} << 25;

}  // namespace

TraceInput::TraceInput(const std::filesystem::path& path)
    : m_name(path.string()), m_file(gzopen(path.c_str(), "rb"), gzclose) {
  if (!m_file) {
    throw InputError({m_name}, "cannot read the file: " + std::generic_category().message(errno));
  }
  InputFiles::Note(path);
  Fill();
  if (m_block.starts_with("\xff\xfe") || m_block.starts_with("\xfe\xff")) {
    m_block = ReadTextFile(path);
    m_storedBytes = m_block.size();
    m_file.reset();
  } else if (m_block.starts_with("\ufeff")) {
    m_block.erase(0, 3);
  }
}

std::string_view TraceInput::NextBlock() {
  if (!std::exchange(m_headIsUnread, false)) Fill();
  return m_block;
}

void TraceInput::ExpectRoomFor(std::uint64_t records) const {
  if (records > kMostTraceRecords) {
    throw InputError({m_name}, fmt::format("the trace has over {} records, which is the limit for "
                                           "a file; record fewer steps",
                                           kMostTraceRecords));
  }
  if (records <= kRecordsAllowance + m_storedBytes / kLeastBytesOfARecord) return;
  throw InputError({m_name},
                   fmt::format("its first {} bytes expand to {} records, beyond the limit of {} "
                               "and one for each {} bytes; if the trace is real, unpack it first",
                               m_storedBytes, records, kRecordsAllowance, kLeastBytesOfARecord));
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
  m_bytes += m_block.size();
  m_storedBytes = gzdirect(m_file.get()) != 0
                      ? m_bytes
                      : static_cast<std::uint64_t>(std::max<z_off_t>(gzoffset(m_file.get()), 0));
  if (m_bytes <= kUnpackedBytesAllowance + kMostExpansion * m_storedBytes) return;
  throw InputError(
      {m_name}, fmt::format("its first {} bytes expand to {}, beyond the limit of {} MiB and {} "
                            "times its size; if the trace is real, unpack it first",
                            m_storedBytes, m_bytes, kUnpackedBytesAllowance >> 20, kMostExpansion));
}

}  // namespace railyard
