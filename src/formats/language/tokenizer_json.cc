#include "formats/language/tokenizer_json.h"

#include "base/fail.h"
#include "formats/json_file.h"

namespace hearth::formats {
namespace {

using nlohmann::json;
using Prefix = TokenizerSpec::Prefix;

constexpr int kMaxTokens = 1 << 21;

/// One stage of the pipeline as a flat list.
std::vector<json> steps_of(const json& stage, const char* list) {
  if (stage.is_null()) return {};
  return stage.at("type") == "Sequence" ? stage.at(list).get<std::vector<json>>() : std::vector<json>(1, stage);
}

[[noreturn]] void fail_unknown(const json& step) {
  fail("has a step that Hearth does not support: {}", step.dump().substr(0, 200));
}

void read_normaliser(const json& step, TokenizerSpec& spec) {
  if (step.at("type") == "NFC") {
    spec.normalizes_nfc = true;
  } else if (step.at("type") == "Prepend" && step.at("prepend") == kSpaceMark) {
    spec.prefix = Prefix::after_added_too;
  } else if (step.at("type") != "Replace" || member(step.at("pattern"), "String") != " " ||
             step.at("content") != kSpaceMark) {
    fail_unknown(step);
  }
}

void read_pre_tokenizer(const json& step, TokenizerSpec& spec) {
  const json& type = step.at("type");
  const json& pattern = member(step, "pattern");
  if (type == "ByteLevel" && member(step, "add_prefix_space") != true) {
    spec.byte_level = true;
    if (member(step, "use_regex") != false) spec.patterns.emplace_back(kGpt2Pattern);
  } else if (type == "Digits") {
    spec.patterns.emplace_back(step.at("individual_digits") == true ? "\\p{N}" : "\\p{N}+");
  } else if (type == "Split" && step.at("behavior") == "Isolated" && pattern.contains("Regex")) {
    spec.patterns.push_back(pattern.at("Regex"));
  } else if (type == "Metaspace" && step.at("replacement") == kSpaceMark) {
    const json& scheme = member(step, "prepend_scheme");
    spec.prefix = scheme == "never" ? Prefix::never : scheme == "first" ? Prefix::at_start : Prefix::after_added_too;
    spec.doubles_space = false;
    if (member(step, "split") != false) spec.patterns.emplace_back(" [^ ]*");
  } else if (type != "Split" || member(pattern, "String") != " ") {
    // Gemma's splits at spaces, of which its normaliser has left none.
    fail_unknown(step);
  }
}

std::string& place_of(int token, TokenizerSpec& spec) {
  if (token < 0 || token >= kMaxTokens) fail("has a token with the id {}", token);
  if (token >= std::ssize(spec.spellings)) spec.spellings.resize(token + 1);
  return spec.spellings[token];
}

void read_model(const json& model, TokenizerSpec& spec) {
  if (member(model, "type") != "BPE") fail("is of the kind {}, and Hearth supports BPE", member(model, "type").dump());
  for (const auto& [spelling, token] : model.at("vocab").items()) place_of(to_int(token), spec) = spelling;
  for (const json& merge : model.at("merges")) {
    if (merge.is_array()) {
      spec.merges.emplace_back(merge.at(0), merge.at(1));
    } else {
      const auto& both = merge.get_ref<const std::string&>();
      spec.merges.emplace_back(both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1));
    }
  }
  spec.ignore_merges = member(model, "ignore_merges") == true;
  if (const json& unknown = member(model, "unk_token"); unknown.is_string()) {
    spec.unknown = to_int(model.at("vocab").at(unknown.get<std::string>()));
  }
}

void read_start_tokens(const json& step, TokenizerSpec& spec) {
  if (step.at("type") != "TemplateProcessing") return;
  for (const json& part : step.at("single")) {
    if (!part.contains("SpecialToken")) return;
    for (const json& token : step.at("special_tokens").at(part["SpecialToken"].at("id").get<std::string>()).at("ids")) {
      spec.start_tokens.push_back(to_int(token));
    }
  }
}

}  // namespace

TokenizerSpec read_tokenizer_json(const std::filesystem::path& path) {
  const json file = read_json_object(path);
  try {
    TokenizerSpec spec{.byte_level = false};
    for (const json& step : steps_of(member(file, "normalizer"), "normalizers")) read_normaliser(step, spec);
    for (const json& step : steps_of(member(file, "pre_tokenizer"), "pretokenizers")) read_pre_tokenizer(step, spec);
    for (const json& step : steps_of(member(file, "post_processor"), "processors")) read_start_tokens(step, spec);
    read_model(file.at("model"), spec);
    for (const json& added : member(file, "added_tokens")) {
      const int token = to_int(added.at("id"));
      place_of(token, spec);
      spec.added.push_back({added.at("content"), token, member(added, "special") == true,
                            member(added, "lstrip") == true, member(added, "rstrip") == true});
    }
    return spec;
  } catch (const std::exception& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace hearth::formats
