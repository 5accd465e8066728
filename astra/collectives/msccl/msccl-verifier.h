#pragma once

#include "astra/collectives/msccl/msccl-program.h"

namespace railyard {

/// Runs the program on symbolic data, and notes its root and what each send carries. Throws
/// InputError, at the step to blame, if it deadlocks or leaves a wrong result. It runs in two
/// opposite orders of the thread blocks, which shows most missing dependencies.
void VerifyMsccl(MscclProgram& program);

}  // namespace railyard
