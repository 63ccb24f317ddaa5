#include "fuzz/targets.h"

#include <sanitizer/asan_interface.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "base/arithmetic.h"
#include "base/atomic_file.h"
#include "commands/compiler.h"
#include "commands/home.h"
#include "commands/matcher.h"
#include "commands/parser.h"
#include "formats/jinja/template.h"
#include "formats/language/checkpoint.h"
#include "formats/language/gguf.h"
#include "formats/language/tokenizer_json.h"
#include "formats/safetensors.h"
#include "formats/whisper_ggml.h"
#include "hearth/error.h"
#include "models/decoder.h"
#include "serve/net/http_connection.h"
#include "serve/wyoming/events.h"
#include "serve/wyoming/mdns_message.h"
#include "text/grammar_state.h"

namespace hearth::fuzz {
namespace {

constexpr std::string_view kText = "Hello, wörld! <s> 123  it's\n\n日本 <|end|>";

/// With the rest of its last page poisoned.
std::shared_ptr<const Mapping> mapped(std::string_view bytes) {
  const auto unpoison = [](const Mapping* mapping) {
    ASAN_UNPOISON_MEMORY_REGION(mapping->data(), round_up<std::size_t>(mapping->size(), 4096));
    delete mapping;
  };
  std::shared_ptr<const Mapping> mapping(new Mapping(Mapping::zeroed(bytes.size())), unpoison);
  std::ranges::copy(std::as_bytes(std::span(bytes)), mapping->data());
  ASAN_POISON_MEMORY_REGION(mapping->data() + bytes.size(), round_up<std::size_t>(bytes.size(), 4096) - bytes.size());
  return mapping;
}

struct MemoryFile {
  explicit MemoryFile(std::string_view bytes) { write_all(file.get(), std::as_bytes(std::span(bytes)), path); }
  FileDescriptor file{::memfd_create("input", MFD_CLOEXEC)};
  std::string path = "/proc/self/fd/" + std::to_string(file.get());
};

void read_values(const std::map<std::string, Tensor>& tensors) {
  for (const auto& [name, tensor] : tensors) {
    std::size_t count = 1;
    for (const std::int64_t size : tensor.shape) count *= size;
    std::vector<float> values(count);
    if (!is_integer(tensor.type)) tensor.read(0, values);
  }
}

void use_tokenizer(const formats::TextTokenizer& tokenizer) {
  for (const int token : tokenizer.encode(std::string(kText) + tokenizer.escaped(kText))) tokenizer.bytes(token);
}

void safetensors(std::string_view bytes) { read_values(formats::parse_safetensors("input", bytes)); }

/// The filters and the vocabulary are too long to mutate, so they are put in after the sizes that announce them.
void ggml(std::string_view bytes) {
  constexpr std::size_t kBeforeFilters = 56;
  constexpr std::size_t kBeforeTokens = kBeforeFilters + 4;
  std::string file(bytes);
  if (file.size() > kBeforeTokens) {
    file.insert(kBeforeTokens, 50250 * sizeof(std::uint32_t), '\0');
    file.insert(kBeforeFilters, 80 * 201 * sizeof(float), '\0');
  }
  read_values(formats::open_whisper_ggml("input", mapped(file)).tensors);
}

void gguf(std::string_view bytes) {
  read_values(formats::parse_gguf("input", mapped(bytes)).tensors);
  const formats::LanguageCheckpoint checkpoint = formats::open_language_checkpoint(MemoryFile(bytes).path);
  use_tokenizer(*checkpoint.conventions.tokenizer);
  models::build_decoder(checkpoint);
}

void tokenizer(std::string_view bytes) {
  use_tokenizer(formats::TextTokenizer(formats::read_tokenizer_json(MemoryFile(bytes).path)));
}

void chat_template(std::string_view bytes) {
  static const auto variables = nlohmann::ordered_json::parse(R"({
    "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": " Grüß dich "},
                 {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "f", "arguments": {"n": 1.5}}}]}],
    "tools": [{"type": "function", "function": {"name": "f"}}], "add_generation_prompt": true, "bos_token": "<s>"})");
  formats::jinja::Template(bytes).render(variables);
}

/// Then walks the grammar, as sampling would.
void schema(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto grammar = text::reply_grammar({{.json_schema = std::string(bytes)}}, {});
  text::GrammarState state(*grammar);
  for (std::size_t step = 0; step < 32; ++step) {
    for (std::size_t tried = 0; tried < 96; ++tried) {
      text::GrammarState next = state;
      if (!next.advance(std::string(1, static_cast<char>(' ' + (tried + step * bytes.size()) % 96)))) continue;
      state = next;
      break;
    }
  }
  state.is_dead_end();
}

/// Then matches and parses some text, as a search would.
void use_sentences(const commands::Sentences& sentences, std::string_view text) {
  const auto network = std::make_shared<commands::Network>(commands::compile(sentences, "en"));
  commands::Matcher matcher(network);
  const std::vector<commands::Symbol> symbols = commands::fold(text.substr(0, 64));
  matcher.advance(matcher.start(), symbols);
  commands::parse(*network, symbols);
}

void sentence(std::string_view bytes) {
  static const commands::Definitions kDefinitions =
      commands::sentences_from(
          commands::parse_yaml("{lists: {a: {values: [x, y 2]}, w: {wildcard: true}}, expansion_rules: {r: '[z] {a}'}}",
                               "rules"))
          .shared;
  use_sentences({.blocks = {{.sentences = {commands::parse_template(bytes, "input")}}}, .shared = kDefinitions}, bytes);
}

void sentence_file(std::string_view bytes) {
  use_sentences(commands::sentences_from(commands::parse_yaml(std::string(bytes), "input")), "turn on 5");
}

void home(std::string_view bytes) { commands::home_from(commands::parse_yaml(std::string(bytes), "input")); }

/// A connection whose client has sent these bytes and no more.
void with_connection(std::string_view bytes, const std::function<void(serve::Connection&)>& use) {
  std::array<int, 2> ends{};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const FileDescriptor client(ends[1]);
  write_all(client.get(), std::as_bytes(std::span(bytes.substr(0, 1 << 16))), "a socket");
  ::shutdown(client.get(), SHUT_WR);
  const FileDescriptor never(::eventfd(0, EFD_CLOEXEC));
  serve::Connection connection(FileDescriptor(ends[0]), "input", std::chrono::seconds(1), never.get());
  use(connection);
}

void wyoming(std::string_view bytes) {
  with_connection(bytes, [](serve::Connection& connection) {
    while (serve::read_wyoming_event(connection)) {
    }
  });
}

/// Reads each request's body, or its WebSocket's messages.
void http(std::string_view bytes) {
  const auto respond = [](serve::HttpRequest& request) {
    serve::HttpResponse response;
    if (request.wants_websocket) {
      response.websocket = [](const auto& socket) {
        while (socket.receive()) {
        }
      };
    } else if (!request.read_body([](const auto&...) {}, [](std::string_view) {})) {
      response.status = 400;
    }
    return response;
  };
  static serve::Telemetry telemetry;
  with_connection(bytes, [&](serve::Connection& connection) { serve::serve_http(connection, respond, telemetry); });
}

void mdns(std::string_view bytes) { serve::mdns_answer({"hearth", 10300}, bytes, bytes.size() % 2 == 0); }

}  // namespace

void feed_parser(const std::string& name, std::string_view bytes) try {
  static const std::map<std::string, void (*)(std::string_view)> kParsers = {{"safetensors", safetensors},
                                                                             {"ggml", ggml},
                                                                             {"gguf", gguf},
                                                                             {"tokenizer", tokenizer},
                                                                             {"template", chat_template},
                                                                             {"schema", schema},
                                                                             {"wyoming", wyoming},
                                                                             {"http", http},
                                                                             {"mdns", mdns},
                                                                             {"sentence", sentence},
                                                                             {"sentence_file", sentence_file},
                                                                             {"home", home}};
  kParsers.at(name)(bytes);
} catch (const Error&) {
  return;
}

}  // namespace hearth::fuzz
