#pragma once

#include <string>

#include "cli/shell/executable.h"

namespace railyard {

/// The program's page in roff, from the same tables as its --help.
std::string FormatManPage(const Executable& program);

}  // namespace railyard
