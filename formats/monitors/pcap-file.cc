// The layout is that of the IETF's "PCAP Capture File Format".

#include "formats/monitors/pcap-file.h"

#include <algorithm>

#include "formats/monitors/binary-record.h"

namespace railyard {

const OutputFormat kPcapFile{
    .name = "link-A-B.pcap",
    .description =
        "with `--pcap A-B`, [a capture](results.md#monitors); parallel links add `-2` and so on"};

void CapturePackets(Probe& probe, const ProbedPort& port, TimeWindow window,
                    std::uint32_t snapBytes, CappedFile& file) {
  constexpr std::uint32_t kMagicForNanoseconds = 0xa1b23c4d;
  constexpr std::uint16_t kMajorVersion = 2;
  constexpr std::uint16_t kMinorVersion = 4;
  constexpr std::uint64_t kReserved = 0;
  constexpr std::uint32_t kEthernet = 1;
  std::string header;
  AppendLittleEndian(header, kMagicForNanoseconds, kMajorVersion, kMinorVersion, kReserved,
                     snapBytes, kEthernet);
  if (OutputFile* output = file.NextLine()) output->Write(header);

  probe.WatchPackets(port, [=, &file](Picoseconds now, std::span<const std::uint8_t> ethernet) {
    OutputFile* const output = window.Holds(now) ? file.NextLine() : nullptr;
    if (output == nullptr) return;
    const auto length = static_cast<std::uint32_t>(ethernet.size());
    const std::uint32_t kept = std::min(length, snapBytes);
    std::string record;
    AppendLittleEndian(record, static_cast<std::uint32_t>(now / kSecond),
                       static_cast<std::uint32_t>(now % kSecond / kNanosecond), kept, length);
    record.append(ethernet.begin(), ethernet.begin() + kept);
    output->Write(record);
  });
}

}  // namespace railyard
