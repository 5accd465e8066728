#include "astra/backends/ns3/model-presets.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "astra/backends/ns3/preset-words.h"

namespace railyard {
namespace {

/// NCCL's variable, and the fabric's key of the same meaning.
constexpr auto kNcclNetworkKeys = std::to_array<std::pair<const char*, const char*>>(
    {{"NCCL_IB_QPS_PER_CONNECTION", "QPS_PER_CONNECTION"},
     {"NCCL_IB_SPLIT_DATA_ON_QPS", "SPLIT_DATA_ON_QPS"}});

}  // namespace

bool HasPeersConf(const Settings& settings) {
  // One of them may be a user's own, or have been overridden.
  constexpr std::array kPeersKeys = {"L2_ACK_INTERVAL", "L2_BACK_TO_ZERO", "RATE_BOUND",
                                     "PAUSE_TIME", "USE_DYNAMIC_PFC_THRESHOLD"};
  return std::ranges::count_if(kPeersKeys, [&](const char* key) {
           return settings.OriginOf(key) == Settings::Origin::File;
         }) > 1;
}

void ApplySimaiPresets(Settings& settings, bool hasPeersConf) {
  settings.Force("GLOBAL_T", "1");
  Preset(settings, "KMIN_MAP", "6 25G 100 50G 200 100G 400 200G 300 400G 800 1600G 600");
  Preset(settings, "KMAX_MAP", "6 25G 400 50G 800 100G 1600 200G 1200 400G 3200 1600G 2400");
  Preset(settings, "PMAX_MAP", "6 25G 0.2 50G 0.2 100G 0.2 200G 0.8 400G 0.2 1600G 0.2");
  if (hasPeersConf) return;
  PresetWords(settings,
              "BUFFER_SIZE=32 ALPHA_RESUME_INTERVAL=1 EWMA_GAIN=0.00390625 FAST_RECOVERY_TIMES=1 "
              "PACKET_PAYLOAD_SIZE=9000 VAR_WIN=1 L2_CHUNK_SIZE=4000");
}

void DeclareNcclNetworkKeys(Settings& settings) {
  for (const auto& [variable, key] : kNcclNetworkKeys) {
    settings.Declare({variable, "", fmt::format("under --model nccl, the same as {}", key)});
  }
}

void ApplyNcclPresets(Settings& settings, const HardwareProfile& profile, Log& log) {
  constexpr std::uint64_t kRocePayloadBytes = 4096;
  Preset(settings, "PACKET_PAYLOAD_SIZE", std::to_string(kRocePayloadBytes));
  // Ethernet 18, its preamble and gap 20, IPv4 20, UDP 8, the transport header 12 and its CRC 4.
  Preset(settings, "HEADER_BYTES", "82");
  Preset(settings, "NVLINK_NATIVE", "1");
  Preset(settings, "NVLINK_RESPONSE_BYTES", fmt::format("{}", profile.nvlinkResponseBytes));
  for (const auto& [variable, key] : kNcclNetworkKeys) {
    if (!settings.GivenByUser(variable)) continue;
    settings.Set(key, settings.Text(variable), settings.OriginOf(variable),
                 settings.WhereSet(variable));
  }
  if (settings.OriginOf("PACKET_PAYLOAD_SIZE") != Settings::Origin::File) return;
  const std::uint64_t payloadBytes = settings.Read(
      "PACKET_PAYLOAD_SIZE", [](Fields& value) { return value.Bytes("PACKET_PAYLOAD_SIZE"); });
  if (payloadBytes == kRocePayloadBytes) return;
  log.Warn(settings.WhereSet("PACKET_PAYLOAD_SIZE")
               .Say(fmt::format("PACKET_PAYLOAD_SIZE {} replaces the {} bytes that RoCE carries "
                                "and --model nccl is validated with",
                                payloadBytes, kRocePayloadBytes)));
}

}  // namespace railyard
