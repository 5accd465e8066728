#pragma once

#include <vector>

#include "common/flags.h"
#include "common/yaml/yaml-value.h"

namespace railyard {

// Flags as a YAML map, whose keys are their spellings with or without the dashes, and with _ for -.

/// Throws InputError if the member's key names none of `flags`.
const Flag& FlagOfKey(const Flags& flags, const YamlValue& member);

/// A switch takes true or false. A list gives a repeatable flag several values, and a LIST or RANKS
/// its items. A map gives KEY=VALUE its pairs, and a flag that takes a SPEC its text in braces.
void GiveFlags(const std::vector<YamlValue>& members, Flags& flags);

/// The flags that have been given, as members that GiveFlags reads.
std::vector<YamlValue> MembersOfFlags(const Flags& flags);

/// The value of a conf key. A list is its words, or its files.
std::string TextOfSetting(const YamlValue& member);

/// Whether a flag's value is a map in braces, and not the name of a file.
bool IsInlineSpec(const std::string& value);

}  // namespace railyard
