#pragma once

#include <string>

#include "cli/shell/executable.h"

namespace railyard {

/// The text of docs/flags.md, from the same tables as --help.
std::string FormatFlagsPage(const Executable& program);

}  // namespace railyard
