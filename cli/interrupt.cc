#include "cli/interrupt.h"

#include <atomic>
#include <csignal>

namespace railyard {
namespace {

std::atomic<bool> interruptArrived = false;

void NoteInterrupt(int /*signal*/) {
  interruptArrived = true;
}

}  // namespace

void CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = NoteInterrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool WasInterrupted() {
  return interruptArrived;
}

}  // namespace railyard
