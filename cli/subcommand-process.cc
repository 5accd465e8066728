#include "cli/subcommand-process.h"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <string_view>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <utility>

#include "cli/shell/interrupt.h"
#include "cli/shell/progress-reporter.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Gives the child's id, or -1. posix_spawn cannot tie a child's life to its parent's.
pid_t StartSelf(char* const* argv, char* const* environment, const char* folder) {
  constexpr int kCannotRun = 127;
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || chdir(folder) != 0)
    _exit(kCannotRun);
  const int output = open(kSubcommandOutputName, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
    execve("/proc/self/exe", argv, environment);
  }
  _exit(kCannotRun);
}

/// A case that is long makes its study or experiment long.
void PassOnEstimate(const std::filesystem::path& log) {
  std::ifstream output(log);
  for (std::string line; std::getline(output, line) && !output.eof();) {
    const std::size_t estimate = line.find(" will take about ");
    if (!line.starts_with("note: ") || estimate == std::string::npos) continue;
    ProgressReporter::Announce("the case in " + log.parent_path().string() + " alone" +
                               line.substr(estimate, line.find(';', estimate) - estimate));
    return;
  }
}

bool AwaitChild(pid_t child, const std::filesystem::path& log, int& status) {
  constexpr std::chrono::milliseconds kPause(5);
  bool wasTold = false;
  for (std::chrono::milliseconds waited = kPause;; waited += kPause) {
    std::this_thread::sleep_for(kPause);
    if (waited.count() % 500 == 0) PassOnEstimate(log);
    if (const pid_t ended = waitpid(child, &status, WNOHANG); ended != 0) return ended == child;
    if (WasInterrupted() && !std::exchange(wasTold, true)) kill(child, SIGTERM);
  }
}

}  // namespace

int RunSubcommand(std::vector<std::string> arguments, const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), "railyard");
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("AS_")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  const pid_t child = StartSelf(argv.data(), environment.data(), folder.c_str());
  int status = 0;
  if (child < 0 || !AwaitChild(child, folder / kSubcommandOutputName, status)) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot run railyard in " + folder.string());
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void PassOnWarnings(const std::string& output, Log& log) {
  constexpr std::string_view kWarning = "warning: ";
  for (const std::string& line : Split(output, '\n')) {
    if (line.starts_with(kWarning)) log.Warn(line.substr(kWarning.size()));
  }
}

}  // namespace railyard
