#include <unistd.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/model_flags.h"
#include "cli/notes.h"
#include "formats/text_file.h"
#include "hearth/language_model.h"
#include "hub/model_name.h"
#include "media/image/image_file.h"

namespace hearth::cli {
namespace {

struct ChatArguments {
  ModelFlags model{hub::kDefaultLanguageModel};
  ChatOptions options;
  std::vector<std::string> words;
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> images;
  ImageDetail image_detail = ImageDetail::automatic;
  std::filesystem::path schema_file;
  std::string system;
  bool raw = false;
  bool json = false;
  bool timings = false;
  bool quiet = false;
};

volatile std::sig_atomic_t interrupted = 0;

void write_output(const std::string& text) {
  write_all(STDOUT_FILENO, std::as_bytes(std::span(text)), "standard output");
}

nlohmann::ordered_json figures_of(const Reply& reply) {
  return {{"prompt_tokens", reply.prompt_tokens},       {"cached_tokens", reply.cached_tokens},
          {"reply_tokens", reply.reply_tokens},         {"prompt_ms", 1000 * reply.prompt_seconds},
          {"predicted_ms", 1000 * reply.reply_seconds}, {"attention_density", reply.attention_density}};
}

/// A wrong file should not wait for the model.
Image read_image(const std::filesystem::path& path, ImageDetail detail) {
  Image image{formats::read_bytes(path), detail, 0, path};
  media::image_size(image.bytes, image.name);
  return image;
}

std::vector<Image> images_of(const ChatArguments& arguments) {
  std::vector<Image> images;
  images.reserve(arguments.images.size());
  for (const auto& path : arguments.images)
    images.push_back(read_image(path == "-" ? "/dev/stdin" : path, arguments.image_detail));
  return images;
}

class Conversation {
 public:
  Conversation(const ChatArguments& arguments, ChatOptions options)
      : arguments_(arguments),
        options_(std::move(options)),
        images_(images_of(arguments)),
        model_(LanguageModel::load(arguments.model.name, arguments.model.reporting(arguments.quiet))) {
    if (!arguments.json) options_.on_text = write_output;
    if (!arguments.json && !arguments.quiet) options_.on_reasoning = [](const std::string& text) { std::cerr << text; };
    options_.should_cancel = [] { return interrupted != 0; };
  }

  void answer(const std::string& question) {
    std::vector<Message> messages = history_;
    if (messages.empty() && !arguments_.system.empty()) messages.push_back({"system", arguments_.system});
    messages.push_back({.role = "user", .content = question, .images = std::exchange(images_, {})});
    const Reply reply = arguments_.raw ? model_.complete(question, options_) : model_.chat(messages, options_);
    print(reply);
    messages.push_back(reply.message);
    history_ = std::move(messages);
  }

  /// Ctrl-C stops a reply, and between replies the program.
  void run_on_terminal() {
    std::cerr << "/image PATH adds a picture, /clear starts again, and Ctrl-D leaves.\n";
    for (std::string line; std::cerr << "> " && std::getline(std::cin, line);) {
      if (line == "/clear") {
        history_.clear();
        images_.clear();
      }
      if (line == "/clear" || trim(line).empty()) continue;
      std::signal(SIGINT, [](int) { interrupted = 1; });
      try {
        constexpr std::string_view kImage = "/image ";
        if (line.starts_with(kImage) && !arguments_.raw) {
          // A terminal puts quotes around a file that is dropped on it.
          images_.push_back(read_image(trim(line.substr(kImage.size()), " '\""), arguments_.image_detail));
        } else {
          answer(line);
        }
      } catch (const Error& error) {
        std::cerr << '\n';
        print_note(error.what());
      }
      std::signal(SIGINT, SIG_DFL);
      interrupted = 0;
    }
  }

 private:
  void print(const Reply& reply) const {
    const bool cut = reply.finish_reason == FinishReason::length;
    if (arguments_.json) {
      nlohmann::ordered_json line = {{"text", reply.message.content},
                                     {"reasoning", reply.message.reasoning},
                                     {"finish_reason", cut ? "length" : "stop"}};
      line.update(figures_of(reply));
      write_output(line.dump());
    }
    write_output("\n");
    if (cut && reply.reply_tokens != options_.max_tokens)
      std::cerr << "hearth: warning: the context is full, so the reply was cut off\n";
    if (arguments_.timings) std::cerr << figures_of(reply) << '\n';
  }

  const ChatArguments& arguments_;
  ChatOptions options_;
  /// For the next question.
  std::vector<Image> images_;
  LanguageModel model_;
  std::vector<Message> history_;
};

/// The files, and then the words. With neither, what is piped in.
std::string question_of(const ChatArguments& arguments) {
  std::string question;
  for (const auto& file : arguments.files)
    question += trim(formats::read_text(file == "-" ? "/dev/stdin" : file)) + "\n\n";
  for (const std::string& word : arguments.words) question += word + ' ';
  if (question.empty()) question = formats::read_text("/dev/stdin");
  if (trim(question).empty() && arguments.images.empty()) fail<OptionError>("the prompt is empty");
  return arguments.raw && arguments.files.empty() && arguments.words.size() == 1 ? arguments.words[0] : trim(question);
}

void run_chat(const ChatArguments& arguments) {
  ChatOptions options = arguments.options;
  if (!arguments.schema_file.empty()) options.json_schema = formats::read_text(arguments.schema_file);
  if (!arguments.schema_file.empty() && trim(options.json_schema).empty())
    fail<OptionError>("{}: is empty", arguments.schema_file.string());
  if (arguments.words.empty() && arguments.files.empty() && ::isatty(STDIN_FILENO) != 0) {
    return Conversation(arguments, options).run_on_terminal();
  }
  const std::string question = question_of(arguments);
  Conversation(arguments, options).answer(question);
}

void add_sampling_flags(CLI::App& command, ChatArguments& arguments) {
  ChatOptions& options = arguments.options;
  command.option_defaults()->group("Reply");
  command.add_option("-n,--max-tokens", options.max_tokens, "0 goes on to the end of the context");
  command.add_option("--temperature", options.temperature, "0 is greedy; by default the model's advice, else 0.7");
  command.add_option("--top-p", options.top_p, "By default the model's advice, else 0.9");
  command.add_option("--top-k", options.top_k, "0 is no limit");
  command.add_option("--min-p", options.min_p);
  command.add_option("--repeat-penalty", options.repeat_penalty, "By default the model's advice, else 1")
      ->each([&options](const std::string&) { options.advised_repeat_penalty = false; });
  command.add_option("--seed", options.seed);
  command.add_option("--stop", options.stop, "Ends the reply before this text; repeatable")->allow_extra_args(false);
  command.add_option("--schema", arguments.schema_file, "Holds the reply to the JSON schema in this file")
      ->type_name("PATH");
  command.add_flag("--think,!--no-think", options.think, "Whether a model that can reason first does so");

  command.option_defaults()->group("Sparse attention");
  command.add_option("--sparse-threshold", options.sparse.threshold, "The share of attention kept; 1 is dense")
      ->capture_default_str();
  command.add_option("--sparse-start", options.sparse.start, "The prompt is dense before this token")
      ->capture_default_str();
  command.add_option("--sparse-block-size", options.sparse.block_size)->capture_default_str();
  command.add_option("--sparse-stride", options.sparse.stride)->capture_default_str();
}

}  // namespace

void add_chat(CLI::App& app) {
  const auto arguments = std::make_shared<ChatArguments>();
  CLI::App* command = app.add_subcommand("chat", "Ask a language model, once or in a conversation");
  command->add_option("PROMPT", arguments->words, "Without one, what is piped in, or on a terminal a conversation");
  command->add_option("-f,--file", arguments->files, "Text to put before the prompt; - is standard input")
      ->allow_extra_args(false)
      ->type_name("PATH");
  CLI::Option* image =
      command->add_option("-i,--image", arguments->images, "A JPEG, PNG or WebP file to ask about; repeatable")
          ->allow_extra_args(false)
          ->type_name("PATH");
  add_image_detail_flag(*command, arguments->image_detail);
  CLI::Option* system =
      command->add_option("-s,--system", arguments->system, "Instructions for the whole conversation");
  command->add_flag("--raw", arguments->raw, "Continue the prompt as plain text, without the chat template")
      ->excludes(system, image);
  command->add_flag("--json", arguments->json, "Print each reply as a line of JSON, with its figures");
  command->add_flag("--timings", arguments->timings, "Print those figures to standard error");
  command->add_flag("-q,--quiet", arguments->quiet, "Show no progress and no reasoning");
  add_model_flags(*command, arguments->model);
  add_context_flags(*command, arguments->model.options);
  add_sampling_flags(*command, *arguments);
  command->callback([command, arguments] {
    if (!arguments->images.empty() && command->count("--model") == 0) arguments->model.name = hub::kDefaultVisionModel;
    run_chat(*arguments);
  });
}

}  // namespace hearth::cli
