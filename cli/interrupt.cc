#include "cli/interrupt.h"

#include <atomic>
#include <csignal>
#include <string_view>
#include <unistd.h>

#include "cli/command.h"

namespace railyard {
namespace {

std::atomic<bool> interruptArrived = false;
std::atomic<bool> pipeBroke = false;

void HandleSignal(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void HandleInterrupts(void (*handler)(int)) {
  HandleSignal(SIGINT, handler);
  HandleSignal(SIGTERM, handler);
  struct sigaction hangUp {};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN) HandleSignal(SIGHUP, handler);
}

}  // namespace

void ExitOnInterrupt() {
  HandleSignal(SIGXFSZ, SIG_IGN);
  HandleInterrupts([](int /*signal*/) {
    constexpr std::string_view kMessage = "error: interrupted before there was any result\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(static_cast<int>(ExitStatus::Interrupted));
  });
}

void CatchInterrupts() {
  HandleSignal(SIGPIPE, [](int /*signal*/) { pipeBroke = true; });
  HandleInterrupts([](int /*signal*/) { interruptArrived = true; });
}

bool WasInterrupted() {
  return interruptArrived;
}

bool HasLostItsReader() {
  return pipeBroke;
}

}  // namespace railyard
