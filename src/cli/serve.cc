#include <memory>

#include "base/environment.h"
#include "cli/commands.h"
#include "cli/model_flags.h"
#include "cli/phrase_flags.h"
#include "cli/setting_sources.h"
#include "serve/server.h"

namespace hearth::cli {
namespace {

struct ServeArguments {
  serve::Settings settings;
  std::filesystem::path settings_file;
  PhraseFlags phrases;
};

CLI::Validator between(int min, int max) { return CLI::Range(min, max).description(""); }

constexpr int kMaxSetting = 100'000'000;

void add_seconds(CLI::App& command, const char* name, std::chrono::seconds& value, int min, const char* help) {
  command.add_option_function<int>(
             name, [&value](int seconds) { value = std::chrono::seconds(seconds); }, help)
      ->check(between(min, kMaxSetting))
      ->type_name("SECONDS")
      ->default_str(std::to_string(value.count()));
}

void add_megabytes(CLI::App& command, const char* name, std::uint64_t& bytes, int min, const char* help) {
  command.add_option_function<int>(
             name, [&bytes](int megabytes) { bytes = megabytes * serve::kMegabyte; }, help)
      ->check(between(min, kMaxSetting))
      ->type_name("MB")
      ->default_str(std::to_string(bytes / serve::kMegabyte));
}

void add_models(CLI::App& command, serve::Settings& settings) {
  command.option_defaults()->group("Models");
  command.add_option("-m,--model", settings.models,
                     "Load at the start, and keep; the first of each kind is its default");
  command.add_option("--model-dir", settings.model_folders, "A folder whose models requests may name")
      ->type_name("PATH");
  add_device_flags(command, settings.model_options);
  add_precision_flag(
      command, "--chat-precision", [&settings](Precision chosen) { settings.chat_precision = chosen; },
      "In place of --precision, for language models");
  command
      .add_option("--llamacpp-backend", settings.llamacpp_backend,
                  "Where GGUF models run: cpu, vulkan, cuda, rocm or llamacpp:cpu; by default as --device has it")
      ->type_name("NAME");
  add_context_flags(command, settings.model_options);
  add_image_detail_flag(command, settings.image_detail);
  add_megabytes(command, "--memory-budget", settings.memory_budget, 0, "For loaded models; 0 is 3/4 of the memory");
  add_seconds(command, "--idle-unload", settings.idle_unload, 0, "Unload a model that is unused this long; 0 never");
}

void add_backends(CLI::App& command, relay::Settings& settings) {
  command.option_defaults()->group("Other vendors' builds of whisper-server and llama-server");
  command
      .add_option("--backend-binary", settings.binaries,
                  "Run this program for that back end, as in npu=/opt/whisper-server")
      ->type_name("NAME=PATH");
  command.add_option("--backends-file", settings.backends_file, "JSON that adds to the known builds, or changes them")
      ->type_name("PATH");
  command.add_flag("--allow-unverified-backends", settings.allows_unverified, "Run a release that has no digest");
}

void add_network(CLI::App& command, serve::Settings& settings) {
  const CLI::Validator port = between(0, 65535);
  command.option_defaults()->group("Network");
  command.add_option("--host", settings.host, "0.0.0.0 opens both ports to the network")->capture_default_str();
  command.add_option("--port", settings.port, "For HTTP; 0 takes any free one")->check(port)->capture_default_str();
  command.add_option("--api-key", settings.api_key, "What HTTP clients must send as a bearer token");
  command.add_option("--allow-host", settings.allowed_hosts, "Another DNS name of a server that has no key");
  command.add_option("--allow-origin", settings.allowed_origins, "A site whose pages may use a server that has no key");
  command.add_flag("--allow-image-urls", settings.allows_image_urls,
                   "Fetch the images that requests name, from any host");
  command.add_flag("--wyoming,!--no-wyoming", settings.wyoming, "Serve Home Assistant (the default)");
  command.add_option("--wyoming-host", settings.wyoming_host, "In place of --host, for Wyoming alone");
  command.add_option("--wyoming-port", settings.wyoming_port)->check(port)->capture_default_str();
  command.add_flag("--zeroconf,!--no-zeroconf", settings.zeroconf, "Announce Wyoming beyond loopback (the default)");
}

void add_speech(CLI::App& command, ServeArguments& arguments) {
  command.option_defaults()->group("Speech");
  command.add_option("-l,--language", arguments.settings.language, "For requests that name none; else it is detected");
  add_phrase_flags(command, arguments.phrases);
}

void add_limits(CLI::App& command, serve::Settings& settings) {
  command.option_defaults()->group("Limits");
  command.add_option("--max-queue", settings.max_requests, "Uploads and prompts in hand at once; the next gets 429")
      ->check(between(1, kMaxSetting))
      ->capture_default_str();
  command.add_option("--max-connections", settings.max_connections, "On each port")
      ->check(between(1, kMaxSetting))
      ->capture_default_str();
  add_megabytes(command, "--max-upload", settings.max_upload_bytes, 1, "The largest file");
  add_seconds(command, "--max-audio", settings.max_audio, 1, "The longest recording or live turn");
  add_seconds(command, "--idle-timeout", settings.idle_timeout, 1, "How long a client may send or read nothing");
  add_seconds(command, "--drain-timeout", settings.drain_timeout, 0, "How long requests may go on after SIGTERM");
}

serve::Settings gather_settings(CLI::App& command, ServeArguments& arguments) {
  apply_environment(command);
  if (arguments.settings_file.empty()) arguments.settings_file = environment_variable("HEARTH_CONFIG").value_or("");
  if (!arguments.settings_file.empty()) apply_settings_file(command, arguments.settings_file);
  serve::Settings settings = arguments.settings;
  if (settings.api_key.empty()) settings.api_key = environment_variable("LEMONADE_API_KEY").value_or("");
  settings.names = arguments.phrases.read_names();
  settings.commands = arguments.phrases.commands;
  return settings;
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto arguments = std::make_shared<ServeArguments>();
  CLI::App* command =
      app.add_subcommand("serve", "Serve Home Assistant, OpenAI, Ollama, Lemonade and whisper.cpp clients");
  command->footer(
      "A setting comes from its flag, else from HEARTH_ and its name (HEARTH_API_KEY), else from --config.");
  command->add_option("--config", arguments->settings_file, "A TOML file with the flags' long names as keys")
      ->type_name("PATH")
      ->configurable(false);
  add_models(*command, arguments->settings);
  add_backends(*command, arguments->settings.backends);
  add_network(*command, arguments->settings);
  add_speech(*command, *arguments);
  add_limits(*command, arguments->settings);
  command->callback([command, arguments] { serve::run_server(gather_settings(*command, *arguments)); });
}

}  // namespace hearth::cli
