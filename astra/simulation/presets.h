#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/flags.h"

namespace railyard {

/// A kind of input of which railyard comes with some. A preset's name is its file's, without the
/// extension.
struct PresetKind {
  /// From the top of the repository.
  std::string_view folder;
  /// The flag or subcommand that takes one.
  std::string_view taker;

  std::filesystem::path Path() const;
  /// In order.
  std::vector<std::string> Names() const;
};

std::span<const PresetKind> PresetKinds();
/// Null for a flag or subcommand that takes no preset.
const PresetKind* PresetKindFor(std::string_view taker);
const PresetKind* PresetKindFor(const Flag& flag);

/// A bundled file's path in the repository, which FindBundledFile takes; empty for any other file.
std::filesystem::path PathInRepository(const std::filesystem::path& file);
/// Empty if there is no such file.
std::filesystem::path FindBundledFile(const std::filesystem::path& pathInRepository);

/// The preset that `text` stands for, by its name or by its path in the repository. Otherwise, and
/// whenever `text` may mean a file of the user's below `start`, `text` itself.
std::string FindPreset(const PresetKind* kind, const std::string& text,
                       const std::filesystem::path& start = ".");

/// As FindPreset, but throws InputError for what is no file and nearly a preset's name.
std::string ResolvePreset(const PresetKind* kind, const std::string& text);

/// Has each flag that names a preset hold its path.
void ResolvePresets(Flags& flags);

}  // namespace railyard
