#include "astra/simulation/settings/nccl-settings.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint64_t kLeastBufferBytes = 32 << 10;
constexpr std::uint64_t kLeastChunkBytes = 4 << 10;
constexpr std::uint64_t kMostBufferBytes = 1 << 30;

/// "Ring,Tree" allows those, and "^Tree" all the others.
std::bitset<kNcclAlgorithms> ReadNameList(std::string_view list, std::string_view key,
                                          const std::vector<std::string>& names,
                                          const Location& where) {
  const bool excludes = list.starts_with('^');
  std::bitset<kNcclAlgorithms> named;
  for (const std::string& name : Split(list.substr(excludes ? 1 : 0), ',')) {
    named.set(Fields::Of(name, where).Choice(key, names));
  }
  return excludes ? ~named : named;
}

/// Lists are separated by semicolons, and each may start with a collective, as in
/// "Ring;allreduce:^Tree".
Permissions ReadPermissions(Settings& settings, std::string_view key,
                            const std::vector<std::string>& names) {
  static const std::vector<std::string> kCollectives = {"Broadcast", "Reduce", "AllGather",
                                                        "ReduceScatter", "AllReduce"};
  const Location where = settings.WhereSet(key);
  std::string text = settings.Read(key, [&](Fields& value) {
    std::string joined;
    while (!value.AtEnd()) joined += value.Word(key);
    return joined;
  });
  std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
  Permissions permissions;
  bool isFirst = true;
  for (const std::string& part : Split(text, ';')) {
    if (part.empty()) continue;
    const std::size_t colon = part.find(':');
    if (!std::exchange(isFirst, false) && colon == std::string::npos) {
      throw InputError(where, fmt::format("{} has the list {} after another, expected a collective "
                                          "before every list but the first, as in "
                                          "'Ring;allreduce:Tree'",
                                          key, Quoted(part)));
    }
    const auto allowed = ReadNameList(part.substr(colon + 1), key, names, where);
    if (colon == std::string::npos) {
      for (const CollectiveKind kind : kTunedCollectives) permissions.Set(kind, allowed);
    } else {
      Fields collective = Fields::Of(part.substr(0, colon), where);
      permissions.Set(kTunedCollectives.at(collective.Choice(
                          fmt::format("the collective in {}", key), kCollectives)),
                      allowed);
    }
  }
  return permissions;
}

/// As NCCL does, this lowers a count above the most that there can be.
std::optional<std::uint32_t> GivenChannels(Settings& settings, std::string_view key) {
  if (!settings.HasValue(key)) return std::nullopt;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(settings.Count(key), kMostChannels));
}

/// For the variables whose 0 leaves the choice to NCCL.
std::optional<std::uint32_t> GivenPositiveChannels(Settings& settings, std::string_view key) {
  const std::optional<std::uint32_t> channels = GivenChannels(settings, key);
  return channels == 0U ? std::nullopt : channels;
}

std::optional<std::uint64_t> GivenBytes(Settings& settings, std::string_view key,
                                        std::uint64_t least) {
  if (!settings.HasValue(key)) return std::nullopt;
  return settings.Read(key, [&](Fields& value) {
    const std::uint64_t bytes = value.Bytes(key);
    if (bytes < least || bytes > kMostBufferBytes) {
      value.Fail(
          fmt::format("{} is {} bytes, expected {} to {}", key, bytes, least, kMostBufferBytes));
    }
    return bytes;
  });
}

void ReadChannelLimits(Settings& settings, NcclOptions& options) {
  const auto given = [&](std::string_view key, std::uint32_t otherwise) {
    return std::max(GivenChannels(settings, key).value_or(otherwise), 1U);
  };
  options.mostCtas = GivenPositiveChannels(settings, "NCCL_MAX_CTAS").value_or(kMostChannels);
  options.leastCtas = std::min(given("NCCL_MIN_CTAS", 1), options.mostCtas);
  options.leastChannels =
      std::max(given("NCCL_MIN_NCHANNELS", given("NCCL_MIN_NRINGS", 1)), options.leastCtas);
  options.mostChannels = std::min(
      given("NCCL_MAX_NCHANNELS", given("NCCL_MAX_NRINGS", kMostChannels)), options.mostCtas);
  options.leastSendChannels = given("NCCL_MIN_P2P_NCHANNELS", 1);
  options.mostSendChannels = given("NCCL_MAX_P2P_NCHANNELS", kMostChannels);
  options.nvlsChannels = GivenPositiveChannels(settings, "NCCL_NVLS_NCHANNELS");
  options.channelsPerNetworkPeer = GivenPositiveChannels(settings, "NCCL_NCHANNELS_PER_NET_PEER");
}

void ReadBufferSizes(Settings& settings, NcclOptions& options) {
  const auto read = [&](std::string_view key, std::uint64_t least, std::uint64_t& bytes) {
    bytes = GivenBytes(settings, key, least).value_or(bytes);
  };
  auto& [ll, ll128, simple] = options.bufferBytes;
  read("NCCL_LL_BUFFSIZE", kLeastBufferBytes, ll);
  read("NCCL_LL128_BUFFSIZE", kLeastBufferBytes, ll128);
  read("NCCL_BUFFSIZE", kLeastBufferBytes, simple);
  read("NCCL_P2P_NET_CHUNKSIZE", kLeastChunkBytes, options.networkSendChunkBytes);
  read("NCCL_P2P_NVL_CHUNKSIZE", kLeastChunkBytes, options.nvlinkSendChunkBytes);
  read("NCCL_P2P_LL_THRESHOLD", 0, options.sendLlBytes);
  options.nvlsChunkBytes = GivenBytes(settings, "NCCL_NVLS_CHUNKSIZE", kLeastChunkBytes);
  options.nvlsTreeChunkBytes =
      GivenBytes(settings, "NCCL_NVLSTREE_MAX_CHUNKSIZE", kLeastChunkBytes);
}

}  // namespace

void DeclareNcclKeys(Settings& settings) {
  const std::vector<Settings::Key> keys = {
      {"NCCL_ALGO", "",
       "the algorithms allowed, of Ring, Tree, NVLS, NVLSTree, PAT, CollnetChain and "
       "CollnetDirect"},
      {"NCCL_PROTO", "", "the protocols allowed, of LL, LL128 and Simple"},
      {"NCCL_NVLS_ENABLE", "2", "0 turns off reduction in the NVSwitches"},
      {"NCCL_COLLNET_ENABLE", "0", "1 lets the leaf switches reduce, as with SHARP"},
      {"NCCL_PAT_ENABLE", "2", "0 turns off PAT"},
      {"NCCL_PXN_DISABLE", "0", "1 stops GPUs from sending through a neighbour's NIC"},
      {"NCCL_P2P_PXN_LEVEL", "2", "below 2, sends and receives use the sender's own NIC"},
      {"NCCL_CROSS_NIC", "2", "0 makes a ring leave a server by the NIC that it entered by"},
      {"NCCL_BUFFSIZE", "", "a connection's buffer under Simple (4 MiB)"},
      {"NCCL_LL_BUFFSIZE", "", "a connection's buffer under LL (512 KiB)"},
      {"NCCL_LL128_BUFFSIZE", "", "a connection's buffer under LL128 (4,800 KiB)"},
      {"NCCL_MIN_NCHANNELS", "", "the fewest channels of a ring or tree (1)"},
      {"NCCL_MAX_NCHANNELS", "", "the most channels of a ring or tree (64)"},
      {"NCCL_MIN_NRINGS", "", "the older name of NCCL_MIN_NCHANNELS"},
      {"NCCL_MAX_NRINGS", "", "the older name of NCCL_MAX_NCHANNELS"},
      {"NCCL_MIN_CTAS", "", "the fewest channels of any algorithm, NVLS included (1)"},
      {"NCCL_MAX_CTAS", "", "the most channels of any algorithm, NVLS included (64)"},
      {"NCCL_MIN_P2P_NCHANNELS", "", "the fewest channels for sends and receives"},
      {"NCCL_MAX_P2P_NCHANNELS", "", "the most channels for sends and receives"},
      {"NCCL_NCHANNELS_PER_NET_PEER", "", "the channels of one send between servers"},
      {"NCCL_NVLS_NCHANNELS", "", "the channels of NVLS and of the NVLS tree"},
      {"NCCL_NVLS_CHUNKSIZE", "", "the largest chunk of NVLS (128 KiB; up to 256 on Blackwell)"},
      {"NCCL_NVLSTREE_MAX_CHUNKSIZE", "",
       "the largest chunk of the NVLS tree (64 to 256 KiB, by GPU, NIC and servers)"},
      {"NCCL_P2P_NET_CHUNKSIZE", "",
       "a send's chunk in a group of several servers (128 KiB), doubled on GB200 and GB300"},
      {"NCCL_P2P_NVL_CHUNKSIZE", "", "a send's chunk in a group on one server (512 KiB)"},
      {"NCCL_P2P_LL_THRESHOLD", "",
       "the most that a send in one server gives each channel under LL (16 KiB)"},
  };
  for (const Settings::Key& key : keys) settings.Declare(key);
  // Job scripts also have variables for devices, logging and set-up.
  settings.AcceptPrefix("NCCL_");
}

NcclOptions ReadNcclOptions(Settings& settings) {
  NcclOptions options{
      .algorithms = ReadPermissions(
          settings, "NCCL_ALGO",
          {"Tree", "Ring", "CollnetDirect", "CollnetChain", "NVLS", "NVLSTree", "PAT"}),
      .protocols = ReadPermissions(settings, "NCCL_PROTO", {"LL", "LL128", "Simple"}),
      .nvls = settings.Count("NCCL_NVLS_ENABLE", 0, 2) != 0,
      .collNet = settings.Flag("NCCL_COLLNET_ENABLE"),
      .pat = settings.Count("NCCL_PAT_ENABLE", 0, 2) != 0,
      .pxn = !settings.Flag("NCCL_PXN_DISABLE"),
      .pxnForSends = settings.Count("NCCL_P2P_PXN_LEVEL", 0, 2) == 2,
      .crossNic = settings.Count("NCCL_CROSS_NIC", 0, 2) != 0};
  ReadChannelLimits(settings, options);
  ReadBufferSizes(settings, options);
  return options;
}

}  // namespace railyard
