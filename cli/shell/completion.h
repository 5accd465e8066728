#pragma once

#include <string>
#include <vector>

#include "cli/shell/executable.h"

namespace railyard {

/// What the last of `words` may become, a line each, for the scripts in packaging/. `words` follow
/// the program's name. The line ":files" asks the shell to offer the names of files too.
std::string Complete(const Executable& program, const std::vector<std::string>& words);

}  // namespace railyard
