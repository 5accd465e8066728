#include "tools/study/case-process.h"

#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <string_view>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

#include "common/installation.h"
#include "formats/results/folder-index.h"
#include "tools/study/case-messages.h"

namespace railyard {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentOfCase(const std::filesystem::path& messages) {
  const std::string own = std::string(kCaseMessagesVariable) + '=';
  std::vector<std::string> variables = {own + absolute(messages).string()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    // A case is one process, even where its runner is one of mpirun's.
    if (variable.starts_with("OMPI_COMM_WORLD_SIZE=")) continue;
    if (!variable.starts_with("AS_") && !variable.starts_with(own))
      variables.emplace_back(variable);
  }
  return variables;
}

/// After a fork in a host that has threads, so it makes nothing but system calls. posix_spawn
/// cannot tie a child's life to its parent's.
[[noreturn]] void BecomeCase(pid_t parent, const char* program, char* const* arguments,
                             char* const* environment, const char* folder) {
  constexpr int kCannotRun = 127;
  const struct sigaction byDefault {};
  for (const int interrupt : {SIGINT, SIGTERM}) sigaction(interrupt, &byDefault, nullptr);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && chdir(folder) == 0) {
    const int output = open(kSubcommandOutputName, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
      execve(program, arguments, environment);
    }
  }
  _exit(kCannotRun);
}

}  // namespace

CaseProcess::CaseProcess(std::vector<std::string> arguments, const std::filesystem::path& folder,
                         const std::filesystem::path& messages) {
  const std::filesystem::path program = InstallationPrefix() / "bin/railyard";
  if (access(program.c_str(), X_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot run " + program.string());
  }
  arguments.insert(arguments.begin(), "railyard");
  std::vector<std::string> variables = EnvironmentOfCase(messages);
  const std::vector<char*> argv = PointersTo(arguments);
  const std::vector<char*> environment = PointersTo(variables);
  const pid_t parent = getpid();

  // The host's handlers must not take an interrupt that is meant for the child.
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  const pid_t child = fork();
  if (child == 0)
    BecomeCase(parent, program.c_str(), argv.data(), environment.data(), folder.c_str());
  const int error = errno;
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  if (child < 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot run railyard in " + folder.string());
  }
  m_id = child;
}

CaseProcess::~CaseProcess() {
  if (m_id == 0) return;
  kill(m_id, SIGKILL);
  while (waitpid(m_id, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void CaseProcess::Interrupt() {
  if (m_id != 0 && !std::exchange(m_wasInterrupted, true)) kill(m_id, SIGTERM);
}

std::optional<ExitStatus> CaseProcess::Status() {
  int status = 0;
  const pid_t ended = m_id == 0 ? 0 : waitpid(m_id, &status, WNOHANG);
  if (ended == 0) return m_status;
  m_id = 0;
  if (ended < 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot tell how a case ended, as when SIGCHLD is ignored");
  }
  m_status = static_cast<ExitStatus>(WIFEXITED(status) ? WEXITSTATUS(status)
                                                       : kStatusOfSignals + WTERMSIG(status));
  return m_status;
}

}  // namespace railyard
