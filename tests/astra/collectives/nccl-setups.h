#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/collectives/nccl/communicator.h"

namespace railyard::testing {

/// A stock profile, with settings as given to --set.
inline NcclSetup SetupOf(const std::string& hardware,
                         const std::vector<std::string>& assignments = {}) {
  Settings settings;
  DeclareHardwareKeys(settings);
  DeclareNcclKeys(settings);
  for (const std::string& assignment : assignments) settings.Assign(assignment);
  Log log;
  return {ChooseHardwareProfile(settings, hardware, log), ReadNcclOptions(settings)};
}

/// Full servers with an NVSwitch each, and a NIC of 400 Gbit/s for each GPU.
inline GroupLayout ServersOf(std::uint32_t servers, std::uint32_t gpusEach) {
  std::vector<std::uint32_t> serverOfMember;
  for (std::uint32_t member = 0; member < servers * gpusEach; ++member) {
    serverOfMember.push_back(member / gpusEach);
  }
  return {serverOfMember, gpusEach > 1 ? 1U : 0U};
}

}  // namespace railyard::testing
