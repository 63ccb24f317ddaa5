#include "base/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/environment.h"
#include "base/fail.h"
#include "base/file_descriptor.h"
#include "base/text.h"

namespace hearth {
namespace {

using namespace std::chrono_literals;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> environment_for(const std::filesystem::path& program,
                                         const std::filesystem::path& library_folder) {
  std::vector<std::string> folders = {program.parent_path()};
  if (const auto inherited = environment_variable("LD_LIBRARY_PATH")) folders.push_back(*inherited);
  if (!library_folder.empty()) folders.push_back(library_folder);
  std::vector<std::string> variables = {"LD_LIBRARY_PATH=" + joined(folders, ":")};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name = std::string_view(*each).substr(0, std::strcspn(*each, "="));
    if (name != "LD_LIBRARY_PATH" && name != "HF_TOKEN" && !name.ends_with("_API_KEY")) variables.emplace_back(*each);
  }
  return variables;
}

struct Pipe {
  FileDescriptor reading;
  FileDescriptor writing;
};

Pipe open_pipe(const std::string& program) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno(program, "start");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

/// The child writes its errno to the pipe if execve() fails. Otherwise execve() closes the pipe.
void await_exec(pid_t pid, const std::string& program, Pipe verdict) {
  verdict.writing = FileDescriptor();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(verdict.reading.get(), &cause, sizeof cause)) <= 0) return;
  ::waitpid(pid, nullptr, 0);
  struct statvfs mount{};
  if (cause == EACCES && ::statvfs(program.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0)
    fail("{}: cannot run it: its file system is mounted noexec. Under systemd, add its folder to ExecPaths=", program);
  errno = cause;
  fail_errno(program, "run it");
}

/// The kernel kills the program when the calling thread ends, and not only the process.
pid_t spawn(std::vector<std::string> command, int output, const Child::Options& options) {
  std::vector<std::string> environment = environment_for(command[0], options.library_folder);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  Pipe verdict = open_pipe(command[0]);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) fail_errno(command[0], "start");
  if (pid > 0) {
    ::setpgid(pid, pid);
    await_exec(pid, command[0], std::move(verdict));
    return pid;
  }
  // A group of its own, which a Ctrl-C does not reach, and in which its own children can be stopped.
  ::setpgid(0, 0);
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent) ::_exit(1);
  const sigset_t none{};
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  if (options.shared_descriptor) ::fcntl(*options.shared_descriptor, F_SETFD, 0);
  ::execve(arguments[0], arguments.data(), variables.data());
  const int cause = errno;
  std::ignore = ::write(verdict.writing.get(), &cause, sizeof cause);
  ::_exit(127);
}

/// False if nothing came in time.
bool keep_last_output(int pipe, std::chrono::milliseconds patience, std::string& kept) {
  constexpr std::size_t kMaxKept = 1000;
  pollfd waited{pipe, POLLIN};
  std::array<char, 4096> piece;
  const ssize_t size =
      ::poll(&waited, 1, static_cast<int>(patience.count())) > 0 ? ::read(pipe, piece.data(), piece.size()) : 0;
  if (size <= 0) return false;
  kept.append(piece.data(), size);
  if (kept.size() > kMaxKept) {
    const std::size_t cut = kept.size() - kMaxKept;
    const std::size_t line = kept.find('\n', cut);
    kept.erase(0, line < kept.size() - 1 ? line + 1 : cut);
  }
  return true;
}

std::string watch(pid_t pid, int pipe, const std::stop_token& stop) {
  std::string output;
  siginfo_t end{};
  std::optional<std::chrono::steady_clock::time_point> deadline;
  // It is left unreaped, so that nothing else can have its number while its group is killed.
  while (::waitid(P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0) {
    keep_last_output(pipe, 20ms, output);
    if (stop.stop_requested() && !deadline) {
      ::kill(-pid, SIGTERM);
      deadline = std::chrono::steady_clock::now() + 2s;
    }
    if (deadline && std::chrono::steady_clock::now() > deadline) ::kill(-pid, SIGKILL);
    // A process that is stuck in a device's kernel driver outlives even SIGKILL, and must not hold this one up.
    if (deadline && std::chrono::steady_clock::now() > *deadline + 10s) return "cannot be stopped";
  }
  ::kill(-pid, SIGKILL);
  ::waitpid(pid, nullptr, 0);
  while (keep_last_output(pipe, 0ms, output)) {
  }
  return std::format("{} {}; its last lines: {}",
                     end.si_code == CLD_EXITED ? "exited with code" : "was killed by signal", end.si_status,
                     replaced(trim(output), "\n", " | "));
}

}  // namespace

Child::Child(std::vector<std::string> command, Options options) {
  Pipe output = open_pipe(command[0]);
  std::promise<pid_t> started;
  std::future<pid_t> pid = started.get_future();
  std::promise<std::string> died;
  death_ = died.get_future();
  // The writing end stays open here too, so that a poll never returns at once for an end of file.
  parent_ = std::jthread([command = std::move(command), options = std::move(options), output = std::move(output),
                          started = std::move(started), died = std::move(died)](const std::stop_token& stop) mutable {
    pid_t child = 0;
    try {
      child = spawn(command, output.writing.get(), options);
    } catch (...) {
      return started.set_exception(std::current_exception());
    }
    started.set_value(child);
    const std::string how = command[0] + ' ' + watch(child, output.reading.get(), stop);
    died.set_value(how);
    if (!stop.stop_requested() && options.on_death) options.on_death(how);
  });
  pid_ = pid.get();
}

std::optional<std::string> Child::death(std::chrono::milliseconds patience) const {
  return death_.wait_for(patience) == std::future_status::ready ? std::optional(death_.get()) : std::nullopt;
}

}  // namespace hearth
