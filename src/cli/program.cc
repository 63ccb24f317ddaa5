#include "cli/program.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "api/check/trial.h"
#include "base/fail.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/notes.h"
#include "cli/whisper_cli_flags.h"

namespace hearth::cli {
namespace {

constexpr int kStatusFailed = 1;
constexpr int kStatusWrongUsage = 2;

int run_command(int argc, char** argv) {
  if (argc > 1 && argv[1] == api::kTrialCommand) api::serve_trial({argv + 2, argv + argc});
  CLI::App app("Hearth runs speech and language models on the hardware that you already own.", "hearth");
  app.set_version_flag("--version", std::format("hearth {}", kVersion));
  app.require_subcommand(0, 1);
  add_transcribe(app);
  add_align(app);
  add_chat(app);
  add_serve(app);
  add_pull(app);
  add_list(app);
  add_rm(app);
  add_devices(app);
  add_bench(app);
  add_completion(app);

  try {
    const std::vector<std::string> arguments = respell_whisper_cli_flags(app, {argv + 1, argv + argc});
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));  // It takes them from the back.
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    fail<OptionError>("{}\nRun with --help to see the options.", error.what());
  }
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return kStatusWrongUsage;
}

void flush_standard_output() {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  // An earlier write failed, and its cause is gone.
  if (errno == 0) fail("standard output: cannot write");
  fail_errno("standard output", "write");
}

int report(const std::exception& error, int status) {
  print_note(message_of(error));
  return status;
}

}  // namespace

int run_program(int argc, char** argv) {
  // A file size limit then fails the write, which is reported, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = run_command(argc, argv);
    flush_standard_output();
    return status;
  } catch (const OptionError& error) {
    return report(error, kStatusWrongUsage);
  } catch (const std::exception& error) {
    return report(error, kStatusFailed);
  }
}

}  // namespace hearth::cli
