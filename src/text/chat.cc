#include "text/chat.h"

#include "base/caller.h"
#include "base/fail.h"
#include "base/text.h"
#include "formats/jinja/template.h"
#include "text/conversation.h"
#include "text/reply_parser.h"

namespace hearth::text {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

Json describe_parts(const Message& message) {
  Json parts = Json::array();
  std::size_t done = 0;
  const auto add_text_before = [&](std::size_t end) {
    parts.push_back({{"type", "text"}, {"text", message.content.substr(done, end - done)}});
    done = end;
  };
  for (const Image& image : message.images) {
    if (image.offset < done || image.offset > message.content.size())
      fail<OptionError>("an image's offset must lie within its message, and not before an earlier image's");
    if (image.offset > done) add_text_before(image.offset);
    parts.push_back({{"type", "image"}});
  }
  if (parts.empty() || done < message.content.size()) add_text_before(message.content.size());
  return parts;
}

Json describe_message(const Message& message, bool always_in_parts) {
  if (message.role != "system" && message.role != "user" && message.role != "assistant" && message.role != "tool") {
    fail<OptionError>("a message's role must be system, user, assistant or tool, not '{}'", message.role);
  }
  Json described = {{"role", message.role}, {"content", message.content}};
  if (always_in_parts || !message.images.empty()) described["content"] = describe_parts(message);
  if (!message.reasoning.empty()) described["reasoning_content"] = message.reasoning;
  for (const ToolCall& call : message.tool_calls) {
    const Json function = {{"name", call.name}, {"arguments", arguments_of(call)}};
    described["tool_calls"].push_back({{"type", "function"}, {"function", function}});
  }
  return described;
}

/// So that nobody's text can end its own turn and speak as someone else.
Json escaped(const Json& value, const formats::TextTokenizer& tokenizer) {
  if (value.is_string()) return tokenizer.escaped(value.get_ref<const std::string&>());
  if (!value.is_structured()) return value;
  Json result = value.type();
  for (const auto& [key, item] : value.items()) {
    (value.is_array() ? result.emplace_back() : result[tokenizer.escaped(key)]) = escaped(item, tokenizer);
  }
  return result;
}

/// Nothing if the template fails, with the `cause`.
std::optional<std::string> apply_template(const formats::LanguageConventions& conventions,
                                          const std::vector<Message>& messages, const std::vector<Tool>& tools,
                                          std::optional<bool> think, std::string& cause) {
  Json given = {{"messages", Json::array()}, {"tools", nullptr}};
  for (const Message& message : messages)
    given["messages"].push_back(describe_message(message, conventions.template_needs_parts));
  for (const Tool& tool : tools) given["tools"].push_back(describe_tool(tool));

  Json variables = escaped(given, *conventions.tokenizer);
  variables.update(
      {{"add_generation_prompt", true}, {"bos_token", conventions.start_text}, {"eos_token", conventions.end_text}});
  if (think) variables["enable_thinking"] = *think;
  try {
    return formats::jinja::Template(conventions.chat_template).render(variables);
  } catch (const std::exception& error) {
    cause = error.what();
    return std::nullopt;
  }
}

/// Tokenizing takes about a second for each megabyte, so a prompt that is far too long is refused for its start.
std::vector<int> encode_prompt(const formats::TextTokenizer& tokenizer, std::string_view prompt, std::size_t context) {
  for (std::size_t bytes = std::max<std::size_t>(12 * context, 64 << 10); bytes < prompt.size() / 2; bytes *= 2) {
    while ((prompt[bytes] & 0xC0) == 0x80 && bytes + 1 < prompt.size()) ++bytes;
    // A cut changes only the tokens next to it, for which this leaves ample room.
    if (const std::size_t count = tokenizer.encode(prompt.substr(0, bytes)).size(); count > context + 1000) {
      fail<PromptTooLong>("the prompt has about {} tokens, and the context holds {} with the reply",
                          count * prompt.size() / bytes, context);
    }
  }
  return tokenizer.encode(prompt);
}

}  // namespace

std::string render_chat(const formats::LanguageConventions& conventions, const std::vector<Message>& messages,
                        const ChatOptions& options) {
  if (messages.empty()) fail<OptionError>("there are no messages");
  if (conventions.chat_template.empty())
    fail<OptionError>("the model has no chat template, so it can only continue plain text");
  const bool native = ToolFormat::of(conventions).is_native;
  const std::vector<Message> shown =
      with_schema_in_text(native ? messages : with_tools_in_text(messages, options.tools), options.json_schema);
  const std::vector<Tool> tools = native ? options.tools : std::vector<Tool>();
  const std::optional<bool> think = may_reason(options) ? options.think : false;
  std::string cause;
  std::optional<std::string> prompt = apply_template(conventions, shown, tools, think, cause);
  // Only its failure tells that a template insists on alternating turns.
  if (!prompt) prompt = apply_template(conventions, with_alternating_turns(shown), tools, think, cause);
  if (!prompt) fail<OptionError>("the model's chat template failed: {}", cause);
  return std::move(*prompt);
}

Chat::Chat(Engine& engine, const std::vector<Message>& messages, const ChatOptions& options)
    : engine_(engine), format_(ToolFormat::of(engine.model().conventions)), images_(engine, messages) {
  const Caller caller(options.should_cancel);
  if (options.must_call_tool && options.tools.empty()) fail<OptionError>("a tool must be called, but there are none");
  const formats::LanguageConventions& conventions = engine.model().conventions;
  const std::string prompt = render_chat(conventions, messages, options);
  is_thinking_ = trim(prompt).ends_with("<think>") && may_reason(options);
  request_ = {encode_prompt(*conventions.tokenizer, images_.expand(prompt), engine.model().context_length), options,
              reply_grammar(options, format_, is_thinking_)};
  images_.place(request_);
  engine.check(request_);
  const Clock::time_point start = Clock::now();
  images_.decode();
  decoding_seconds_ = seconds_since(start);
}

Reply Chat::run(const ChatOptions& options) const {
  ReplyParser parser(options, format_, is_thinking_);
  Request request = request_;
  request.options = static_cast<const GenerateOptions&>(options);
  request.options.on_text = [&](const std::string& text) { parser.push(text); };
  const Clock::time_point start = Clock::now();
  images_.encode(request);
  const double image_seconds = decoding_seconds_ + seconds_since(start);
  Reply reply = engine_.generate(request);
  reply.prompt_seconds += image_seconds;
  reply.message = parser.finish(/*was_cut=*/reply.finish_reason == FinishReason::length);
  // A stop string can cut a call too, and the caller must not take the rest for the whole reply.
  if (parser.has_dropped_call()) reply.finish_reason = FinishReason::length;
  if (!reply.message.tool_calls.empty() && reply.finish_reason == FinishReason::stop)
    reply.finish_reason = FinishReason::tool_calls;
  return reply;
}

std::vector<int> prompt_tokens(const formats::LanguageConventions& conventions, std::string_view prompt,
                               int context_length) {
  std::vector<int> tokens = encode_prompt(*conventions.tokenizer, prompt, context_length);
  const std::vector<int>& start = conventions.tokenizer->start_tokens();
  if (std::ranges::mismatch(start, tokens).in1 != start.end())
    tokens.insert(tokens.begin(), start.begin(), start.end());
  return tokens;
}

Request completion_request(std::vector<int> prompt, const GenerateOptions& options) {
  return {std::move(prompt), options, reply_grammar({options}, {})};
}

}  // namespace hearth::text
