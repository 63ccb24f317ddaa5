#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace hearth::formats::jinja {

/// The part of Jinja that chat templates use, set up as transformers does. A template comes with a downloaded model, so
/// it can reach nothing outside, and its time, depth and sizes are limited. Failures are Errors.
class Template {
 public:
  explicit Template(std::string_view source);

  std::string render(const nlohmann::ordered_json& variables) const { return render_(variables); }

 private:
  std::function<std::string(const nlohmann::ordered_json&)> render_;
};

}  // namespace hearth::formats::jinja
