#pragma once

#include <string>

#include "cli/executable.h"

namespace railyard {

/// The program's page in roff, from the same tables as its --help.
std::string FormatManPage(const Executable& program);

}  // namespace railyard
