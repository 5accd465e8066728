#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/collectives/nccl/communicator.h"
#include "astra/simulation/settings/hardware-settings.h"
#include "astra/simulation/settings/nccl-settings.h"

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

/// Full servers with an NVSwitch each, and a NIC for each GPU on the leaf switch of its rail.
inline GroupLayout ServersOf(std::uint32_t servers, std::uint32_t gpusEach,
                             std::uint64_t nicGbps = 400, bool hasTrays = false) {
  const std::uint32_t rails = hasTrays ? 4 : gpusEach;
  GroupLayout::Links links{
      .leaves = rails, .nicBps = nicGbps * 1'000'000'000, .hasTrays = hasTrays};
  std::vector<std::uint32_t> serverOfMember;
  for (std::uint32_t member = 0; member < servers * gpusEach; ++member) {
    serverOfMember.push_back(member / gpusEach);
    links.ports.push_back(
        {.host = member % gpusEach / rails, .rail = member % rails, .leaves = {member % rails}});
  }
  return {serverOfMember, gpusEach > 1 ? 1U : 0U, links};
}

/// The same, where each server is a rack of trays.
inline GroupLayout RacksOf(std::uint32_t racks, std::uint32_t gpusEach) {
  return ServersOf(racks, gpusEach, 400, true);
}

}  // namespace railyard::testing
