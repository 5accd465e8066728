#pragma once

#include <stop_token>

namespace railyard {

// An interrupt is SIGINT, SIGTERM or, except under nohup, SIGHUP.

/// From now on an interrupt ends the program at once, with status 130. A limit on the size of files
/// gives a failed write, as a full disk does.
void ExitOnInterrupt();

/// From now on an interrupt or a broken pipe only raises a flag, so that a run can write its
/// results. A SIGINT some seconds after the first interrupt still ends the program.
void CatchInterrupts();
bool WasInterrupted();
/// Such an interrupt, as the library takes it.
std::stop_token InterruptToken();
/// Whether a pipe broke, as when Ctrl-C also ends the tee that reads our output.
bool HasLostItsReader();

}  // namespace railyard
