#pragma once

#include <string>

#include "common/settings.h"

namespace railyard {

/// The keys of all the commands that simulate.
void DeclareEveryKey(Settings& settings);

/// Those keys as a page of Markdown, from the declarations and presets that a run itself uses. It
/// is the text of docs/keys.md.
std::string FormatKeysPage();

}  // namespace railyard
