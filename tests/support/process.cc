#include "tests/support/process.h"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <spawn.h>
#include <sstream>
#include <string_view>
#include <sys/resource.h>
#include <sys/wait.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <utility>

#include "tests/support/files.h"

namespace railyard::testing {
namespace {

/// A program's output goes to files, which unlike pipes cannot fill up and stall it.
struct Capture {
  ScratchFolder folder;
  std::filesystem::path out = folder.Path() / "out";
  std::filesystem::path err = folder.Path() / "err";
};

std::string RawContents(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

std::vector<std::string> EnvironmentWith(std::map<std::string, std::string> variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!text.starts_with("AS_"))
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  std::vector<std::string> assignments;
  assignments.reserve(variables.size());
  for (const auto& [name, value] : variables) assignments.emplace_back(name + '=').append(value);
  return assignments;
}

std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

pid_t Spawn(std::vector<std::string> argv, std::vector<std::string> environment,
            const std::filesystem::path& cwd, const Capture& capture) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  constexpr int kCreate = O_WRONLY | O_CREAT | O_APPEND;
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, capture.out.c_str(), kCreate, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, capture.err.c_str(), kCreate, 0600);
  if (!cwd.empty()) posix_spawn_file_actions_addchdir_np(&files, cwd.c_str());

  // A suite started in the background ignores SIGINT, and its children would inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t allSignals;
  sigfillset(&allSignals);
  posix_spawnattr_setsigdefault(&attributes, &allSignals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = posix_spawnp(&child, argv.at(0).c_str(), &files, &attributes,
                                 NullTerminated(argv).data(), NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + argv[0]);
  return child;
}

bool HasEnded(pid_t child) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

void Interrupt(pid_t child, const Interruption& when, const std::filesystem::path& cwd,
               const Capture& capture) {
  const auto isDue = [&] {
    const std::string output = RawContents(capture.out) + RawContents(capture.err);
    return output.find(when.afterOutput) != std::string::npos &&
           (when.afterFile.empty() || std::filesystem::exists(cwd / when.afterFile));
  };
  while (!HasEnded(child) && !isDue()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  kill(child, when.signal);
}

}  // namespace

ProcessResult RunProcess(std::vector<std::string> argv, ProcessOptions options) {
  const Capture capture;
  const auto start = std::chrono::steady_clock::now();
  const pid_t child =
      Spawn(std::move(argv), EnvironmentWith(std::move(options.environment)), options.cwd, capture);
  if (options.interruption) Interrupt(child, *options.interruption, options.cwd, capture);
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for a program");
  }
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  const std::chrono::duration<double> user = std::chrono::seconds(usage.ru_utime.tv_sec) +
                                             std::chrono::microseconds(usage.ru_utime.tv_usec);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          .out = RawContents(capture.out),
          .err = RawContents(capture.err),
          .wallSeconds = wall.count(),
          .userSeconds = user.count(),
          .peakRssBytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

std::filesystem::path ProgramPath(const std::string& name) {
  // So that the programs of another build can be tested, such as an earlier release.
  const char* const other = std::getenv("RAILYARD_PROGRAM_DIR");
  return std::filesystem::path(other == nullptr ? RAILYARD_PROGRAM_DIR : other) / name;
}

}  // namespace railyard::testing
