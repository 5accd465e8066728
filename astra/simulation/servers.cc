#include "astra/simulation/servers.h"

#include "astra/simulation/flags/flag-binder.h"

namespace railyard {

void BindFlags(FlagBinder& binder, Servers& servers) {
  const auto flag = [](std::vector<std::string> spellings, const char* value, const char* help) {
    return Flag{std::move(spellings), value, std::string("analytical: ") + help};
  };
  binder.Count(flag({"-g", "--gpus"}, "N", "the number of GPUs (default: as the job says)"),
               servers.gpus, "the number of GPUs", 1, kMostDescribedGpus);
  binder.Count(flag({"-g_p_s", "--gpus-per-server"}, "N", "the GPUs of a server (default 8)"),
               servers.gpusPerServer, "the number of GPUs", 1, kMostDescribedGpus);
  binder.Bind(flag({"-nv", "--nvlink"}, "GIB/S", "a GPU's NVLink bandwidth (default: by -g_type)"),
              servers.nvlinkGibPerSecond,
              [](Fields& rate) { return ReadGibPerSecond(rate, "NVLink"); });
  binder.Bind(flag({"-nic", "--nic_busbw"}, "GIB/S", "a NIC's bandwidth (default: by -nic_t)"),
              servers.nicGibPerSecond,
              [](Fields& rate) { return ReadGibPerSecond(rate, "the NIC"); });
  binder.Count(
      flag({"-n_p_s", "--nic_per_server"}, "N", "the NICs of a server (default: one for each GPU)"),
      servers.nicsPerServer, "the number of NICs", 1, kMostDescribedGpus);
  ServerHardware checked;
  binder.Bind(
      flag({"-g_type", "--gpu_type"}, "NAME", "A100, A800, H100 (the default), H800 or H20"),
      servers.gpuType, [&](const Fields& type) {
        ReadGpuType(type, checked);
        return checked.gpuType;
      });
  binder.Bind(flag({"-nic_t", "--nic_type"}, "NAME", "cx6, cx7 (the default) or bf3"),
              servers.nicType, [&](const Fields& type) {
                ReadNicType(type, checked);
                return std::string(type.Peek());
              });
}

void DeclareServerFlags(Flags& flags) {
  Servers servers;
  FlagBinder binder(flags, nullptr);
  BindFlags(binder, servers);
}

Servers ReadServerFlags(const Flags& flags) {
  Scenario scenario;
  FlagBinder binder(flags, scenario);
  BindFlags(binder, scenario.servers);
  return scenario.servers;
}

ServerHardware HardwareOf(const Servers& servers) {
  ServerHardware server = DefaultServer();
  server.gpus = servers.gpusPerServer.value_or(server.gpus);
  server.nics = servers.nicsPerServer.value_or(server.gpus);
  if (!servers.gpuType.empty()) ReadGpuType(Fields::Of(servers.gpuType, {}), server);
  if (!servers.nicType.empty()) ReadNicType(Fields::Of(servers.nicType, {}), server);
  server.nvlinkGibPerSecond = servers.nvlinkGibPerSecond.value_or(server.nvlinkGibPerSecond);
  server.nicGibPerSecond = servers.nicGibPerSecond.value_or(server.nicGibPerSecond);
  return server;
}

std::vector<std::string> BandwidthFlagsOf(const Servers& servers) {
  std::vector<std::string> given;
  if (servers.nvlinkGibPerSecond) given.emplace_back("-nv");
  if (servers.nicGibPerSecond) given.emplace_back("-nic");
  if (servers.nicsPerServer) given.emplace_back("-n_p_s");
  if (!servers.gpuType.empty()) given.emplace_back("-g_type");
  if (!servers.nicType.empty()) given.emplace_back("-nic_t");
  return given;
}

std::vector<std::string> GivenFlagsOf(const Servers& servers) {
  std::vector<std::string> given = BandwidthFlagsOf(servers);
  if (servers.gpusPerServer) given.insert(given.begin(), "-g_p_s");
  if (servers.gpus) given.insert(given.begin(), "-g");
  return given;
}

}  // namespace railyard
