#include "cli/server-flags.h"

#include "cli/flags/flag-values.h"

namespace railyard {
namespace {}  // namespace

void ServerFlags::WarnOfNoEffect(const std::string& reason, Log& log) const {
  std::vector<std::string> flags = sizeFlags;
  flags.insert(flags.end(), bandwidthFlags.begin(), bandwidthFlags.end());
  WarnOfIdleFlags(flags, reason, log);
}

void DeclareServerFlags(CommandLine& line) {
  const auto add = [&](std::vector<std::string> spellings, const char* value, const char* help) {
    line.Add({std::move(spellings), value, std::string("analytical: ") + help});
  };
  add({"-g", "--gpus"}, "N", "the number of GPUs (default: as the job says)");
  add({"-g_p_s", "--gpus-per-server"}, "N", "the GPUs of a server (default 8)");
  add({"-nv", "--nvlink"}, "GIB/S", "a GPU's NVLink bandwidth (default: by -g_type)");
  add({"-nic", "--nic_busbw"}, "GIB/S", "a NIC's bandwidth (default: by -nic_t)");
  add({"-n_p_s", "--nic_per_server"}, "N", "the NICs of a server (default: one for each GPU)");
  add({"-g_type", "--gpu_type"}, "NAME", "A100, A800, H100 (the default), H800 or H20");
  add({"-nic_t", "--nic_type"}, "NAME", "cx6, cx7 (the default) or bf3");
}

ServerFlags ReadServerFlags(const CommandLine& line) {
  ServerFlags flags;
  ServerHardware& server = flags.server;
  const auto count = [&](const char* flag, const char* what) {
    return CountOfFlag(line, flag, 1, kMostDescribedGpus, what);
  };
  flags.gpus = count("-g", "the number of GPUs");
  server.gpus = count("-g_p_s", "the number of GPUs").value_or(server.gpus);
  server.nics = count("-n_p_s", "the number of NICs").value_or(server.gpus);
  if (auto type = line.Value("-g_type")) ReadGpuType(*type, server);
  if (auto type = line.Value("-nic_t")) ReadNicType(*type, server);
  if (auto rate = line.Value("-nv")) server.nvlinkGibPerSecond = ReadGibPerSecond(*rate, "NVLink");
  if (auto rate = line.Value("-nic")) server.nicGibPerSecond = ReadGibPerSecond(*rate, "the NIC");
  for (const char* flag : {"-g", "-g_p_s"}) {
    if (line.Has(flag)) flags.sizeFlags.emplace_back(flag);
  }
  for (const char* flag : {"-nv", "-nic", "-n_p_s", "-g_type", "-nic_t"}) {
    if (line.Has(flag)) flags.bandwidthFlags.emplace_back(flag);
  }
  return flags;
}

}  // namespace railyard
