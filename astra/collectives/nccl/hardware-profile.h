#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/log.h"
#include "common/settings.h"
#include "common/text-reader.h"

namespace railyard {

/// Names a stock profile or a file. Without it, the cluster's GPU type chooses.
inline constexpr const char* kHardwareKey = "HARDWARE";

/// Decides which algorithms there are, and which of its tables NCCL's tuner reads.
enum class GpuGeneration : std::uint8_t { Ampere, Hopper, Blackwell };

/// What NCCL's speed depends on, beyond the topology. HardwareConstants() explains each number.
struct HardwareProfile {
  std::string name;
  GpuGeneration generation = GpuGeneration::Hopper;
  double nvlinkGbps = 0;
  double nvlinkResponseBytes = 0;
  double channels = 0;
  double launchUs = 0;
  double llStepUs = 0;
  double ll128StepUs = 0;
  double simpleStepUs = 0;
  double llChannelGbs = 0;
  double ll128ChannelGbs = 0;
  double simpleChannelGbs = 0;
  double treeBranchCost = 0;
  double networkUs = 0;
  double networkSimpleUs = 0;
  double peerUs = 0;
  double networkPeerUs = 0;
  double nvlsChannelGbs = 0;
  double nvlsChunkUs = 0;
  double nvlsStepUs = 0;
};

/// A number of a profile. Its key, which ends in its unit, is also a conf key.
struct HardwareConstant {
  std::string_view key;
  double HardwareProfile::*value;
  double least;
  double most;
  bool isWhole;
  /// False for what a data sheet or NCCL's source states.
  bool isFitted;
  std::string_view meaning;
};

std::span<const HardwareConstant> HardwareConstants();

/// Those of configs/hardware, which are built into the program.
std::vector<std::string> StockProfileNames();

/// Throws InputError unless the text gives every constant.
HardwareProfile ReadHardwareProfile(TextReader& reader, Log& log);
/// The text of a profile file. `sources` say, by key, where the values came from.
std::string FormatHardwareProfile(const HardwareProfile& profile,
                                  const std::map<std::string, std::string>& sources = {});

void DeclareHardwareKeys(Settings& settings);
/// The profile that the settings name, or else that of `gpuType`, with the constants that the
/// settings override.
HardwareProfile ChooseHardwareProfile(Settings& settings, std::string_view gpuType, Log& log);

}  // namespace railyard
