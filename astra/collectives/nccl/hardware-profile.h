#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/log.h"

namespace railyard {

/// Decides which algorithms there are, and which of its tables NCCL's tuner reads.
enum class GpuGeneration : std::uint8_t { Ampere, Hopper, Blackwell };
inline constexpr const char* kGenerationKey = "HW_GENERATION";
inline constexpr const char* kGenerationMeaning =
    "ampere, hopper or blackwell; NVLS needs the last two";
/// In the order of GpuGeneration.
const std::vector<std::string>& GenerationNames();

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

const std::string& GenerationNameOf(const HardwareProfile& profile);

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
std::optional<HardwareProfile> FindStockProfile(std::string_view name);
/// The stock profile of that GPU. Another stands in for one that has none, with a warning.
HardwareProfile ProfileOfGpu(std::string_view gpuType, Log& log);

/// The text of a profile file. `sources` say, by key, where the values came from.
std::string FormatHardwareProfile(const HardwareProfile& profile,
                                  const std::map<std::string, std::string>& sources = {});

}  // namespace railyard
