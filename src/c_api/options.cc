#include "c_api/options.h"

#include <iostream>
#include <utility>

#include "base/caller.h"
#include "base/precision_name.h"
#include "base/text.h"

namespace hearth::c_api {

Json parse_json(const char* text) try { return Json::parse(text); } catch (const Json::exception& error) {
  fail<OptionError>("not JSON: {}", error.what());
}

Options::Options(const char* text) : Options(text != nullptr ? parse_json(text) : Json::object()) {}

Options::Options(Json object) : object_(std::move(object)) {
  if (!object_.is_object()) fail<OptionError>("expected a JSON object, but got {}", object_.type_name());
}

std::optional<int> Options::choice(const char* key, std::span<const std::string_view> names) {
  std::optional<std::string> name;
  read(key, name);
  if (!name) return std::nullopt;
  const auto found = std::ranges::find(names, *name);
  if (found == names.end()) fail<OptionError>("'{}' is one of {}, not '{}'", key, joined(names, ", "), *name);
  return found - names.begin();
}

std::vector<Options> Options::objects(const char* key) {
  Json list = take(key);
  if (!list.is_null() && !list.is_array()) refuse(key, list);
  std::vector<Options> all;
  for (Json& item : list) all.emplace_back(std::move(item));
  return all;
}

void Options::finish() const {
  if (!object_.empty()) fail<OptionError>("there is no option '{}'", object_.begin().key());
}

Json Options::take(const char* key) {
  Json value = std::move(object_[key]);
  object_.erase(key);
  return value;
}

void Options::refuse(const char* key, const Json& value) {
  fail<OptionError>("'{}' cannot be {:.100}", key, value.dump());
}

namespace {

ModelOptions read_model_options(const char* text) {
  Options given(text);
  ModelOptions options;
  given.read("device", options.device);
  given.choose("precision", options.precision, kPrecisionNames);
  given.read("threads", options.threads);
  given.read("word_timestamps", options.word_timestamps);
  given.read("context_length", options.context_length);
  given.read("cache_tokens", options.cache_tokens);
  if (const auto index = given.choice("cache_precision", kPrecisionNames))
    options.cache_precision = static_cast<Precision>(*index);
  given.read("static_shapes", options.static_shapes);
  given.finish();
  return options;
}

/// The events of the load that this thread is running, if any.
thread_local const Events* loading = nullptr;

}  // namespace

void load_with_events(const char* text, const Events& events, const std::function<void(const ModelOptions&)>& load) {
  ModelOptions options = read_model_options(text);
  options.on_download = [](const DownloadProgress& progress) {
    if (loading == nullptr) return;
    loading->send("download", {{"file", progress.file},
                               {"bytes_done", progress.bytes_done},
                               {"bytes_total", progress.bytes_total},
                               {"file_number", progress.file_number},
                               {"file_count", progress.file_count}});
  };
  options.on_warning = [](const std::string& warning) {
    if (loading != nullptr) return loading->send("warning", warning);
    std::cerr << "hearth: " << printable(warning) << '\n';
  };
  struct Restore {
    const Events* previous;
    ~Restore() { loading = previous; }
  } const restore{std::exchange(loading, &events)};
  const Caller caller(events.should_cancel());
  load(options);
}

}  // namespace hearth::c_api
