#pragma once

#include <string>

namespace railyard {

/// Every key as a page of Markdown, from the declarations and presets that a run itself uses. It
/// is the text of docs/keys.md.
std::string FormatKeysPage();

}  // namespace railyard
