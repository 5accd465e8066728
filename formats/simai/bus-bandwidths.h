#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "common/collective-kind.h"
#include "common/error.h"
#include "common/log.h"

namespace railyard {

enum class BusbwSection : std::uint8_t { Tp, Dp, Ep, Pp };

/// One line of a busbw.yaml.
struct BusbwKey {
  BusbwSection section = BusbwSection::Pp;
  /// Empty for the one key of the PP section.
  std::optional<CollectiveKind> kind;

  bool operator<(const BusbwKey& other) const {
    return std::tie(section, kind) < std::tie(other.section, other.kind);
  }
};

/// Such as "TP allreduce".
std::string NameOf(BusbwKey key);

/// The content of SimAI's busbw.yaml, in GiB/s.
struct BusBandwidths {
  struct Entry {
    /// Empty for null.
    std::optional<float> gibPerSecond;
    Location where;
  };

  std::string source;
  std::map<BusbwKey, Entry> entries;

  std::optional<float> Find(BusbwKey key) const;
  /// Throws InputError if the entry is null or absent. `user` says what needs it.
  float Require(BusbwKey key, const std::string& user) const;
};

/// Reads the file as SimAI's example is written, or as ordinary YAML.
BusBandwidths ReadBusBandwidths(const std::filesystem::path& path, Log& log);

/// Ordinary YAML that SimAI reads too.
std::string FormatBusBandwidths(const BusBandwidths& bandwidths);

}  // namespace railyard
