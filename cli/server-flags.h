#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra/backends/analytical/server-hardware.h"
#include "cli/shell/command-line.h"
#include "common/log.h"

namespace railyard {

/// Of a cluster that has no topology.
inline constexpr std::uint32_t kMostDescribedGpus = 1 << 24;

/// SimAI's flags that describe a cluster where there is no topology.
struct ServerFlags {
  std::optional<std::uint32_t> gpus;
  ServerHardware server = DefaultServer();
  /// Which were given: of -g and -g_p_s, and of those that set bandwidths.
  std::vector<std::string> sizeFlags;
  std::vector<std::string> bandwidthFlags;

  /// `reason` is such as "with a topology".
  void WarnOfNoEffect(const std::string& reason, Log& log) const;
};

void DeclareServerFlags(CommandLine& line);
ServerFlags ReadServerFlags(const CommandLine& line);

}  // namespace railyard
