#include "astra/backends/ns3/hpcc-presets.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "astra/backends/ns3/preset-words.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::string_view kFrameValues = "HEADER_BYTES=48";

/// The values of the HPCC simulator's experiment script, run.py, for hosts of 100 Gbit/s.
constexpr std::string_view kCommonValues = "BUFFER_SIZE=32 L2_CHUNK_SIZE=4000";
constexpr std::string_view kRateOnlyValues = "HAS_WIN=0 ACK_HIGH_PRIO=1";

struct SchemeValues {
  std::string_view name;
  std::string_view number;
  std::string_view values;
  /// It has no window.
  bool isRateOnly = false;
};

constexpr std::string_view kHpccValues =
    "VAR_WIN=1 MIN_RATE=1Gbps RATE_AI=40Mbps MI_THRESH=0 MULTI_RATE=0 INT_MULTI=4";

constexpr std::array kSchemeValues = {
    SchemeValues{"dcqcn", "1",
                 "MIN_RATE=1Gbps RATE_AI=20Mbps RATE_HAI=200Mbps "
                 "ALPHA_RESUME_INTERVAL=1 RATE_DECREASE_INTERVAL=4 RP_TIMER=300 "
                 "FAST_RECOVERY_TIMES=1 EWMA_GAIN=0.00390625",
                 true},
    SchemeValues{"hpcc", "3", kHpccValues},
    SchemeValues{"pint", "10", kHpccValues},
    SchemeValues{"timely", "7", "MIN_RATE=1Gbps RATE_AI=100Mbps RATE_HAI=500Mbps", true},
    SchemeValues{"dctcp", "8",
                 "VAR_WIN=1 MIN_RATE=1Gbps DCTCP_RATE_AI=615Mbps EWMA_GAIN=0.0625 "
                 "KMIN_MAP=2,100G,300,400G,1200 KMAX_MAP=2,100G,300,400G,1200 "
                 "PMAX_MAP=2,100G,1,400G,1"},
};

const SchemeValues* ValuesOfChosenScheme(Settings& settings) {
  const std::string mode = ToLower(settings.Text("CC_MODE"));
  const auto* found = std::ranges::find_if(kSchemeValues, [&](const SchemeValues& scheme) {
    return mode == scheme.name || mode == scheme.number;
  });
  return found == kSchemeValues.end() ? nullptr : found;
}

}  // namespace

void ApplyRdmaPresets(Settings& settings) {
  PresetWords(settings, kFrameValues);
  if (const SchemeValues* scheme = ValuesOfChosenScheme(settings); scheme && scheme->isRateOnly)
    PresetWords(settings, kRateOnlyValues);
}

void ApplyHpccPresets(Settings& settings, bool hasPeersConf) {
  PresetWords(settings, kFrameValues);
  if (hasPeersConf) return;
  ApplyRdmaPresets(settings);
  PresetWords(settings, kCommonValues);
  if (const SchemeValues* scheme = ValuesOfChosenScheme(settings))
    PresetWords(settings, scheme->values);
}

bool HasHpccPresets(std::string_view scheme) {
  return std::ranges::count(kSchemeValues, scheme, &SchemeValues::name) > 0;
}

}  // namespace railyard
