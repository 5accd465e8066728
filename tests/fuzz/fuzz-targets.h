#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace railyard::testing {

/// A reader, followed by whatever first relies on what it has checked.
struct FuzzTarget {
  /// Also that of its folder in tests/fuzz/inputs.
  std::string_view name;
  /// Must return or throw InputError, whatever the file holds.
  void (*read)(const std::filesystem::path& path);
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace railyard::testing
