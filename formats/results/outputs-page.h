#pragma once

#include <string>

namespace railyard {

/// Every file of a result folder with its columns or members, in Markdown: docs/outputs.md.
std::string FormatOutputsPage();

}  // namespace railyard
