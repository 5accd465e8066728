#pragma once

#include <vector>

#include "tools/study/case.h"
#include "tools/study/study.h"

namespace railyard {

/// Each is a scenario file and the inputs that the study describes. Throws InputError for a flag,
/// key or file that does not exist, and for a spec's bad value. A flag's bad value fails only its
/// own cases, unless that leaves none to run.
std::vector<Case> CasesOfStudy(const Study& study);

}  // namespace railyard
