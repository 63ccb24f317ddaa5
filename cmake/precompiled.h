// The library headers that most layers include. QuickCompile.cmake compiles them once.

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

namespace hearth::precompiled {

// Nothing calls these. They instantiate the largest templates here, instead of in each layer.

template <typename Json>
std::string use_json(const std::string& text) {
  Json value = Json::parse(text);
  value = {{"number", 1}, {"value", Json::parse(std::string_view(text), nullptr, false)}};
  value["list"].push_back(text);
  return std::format("{} {}", value.dump(), value == Json());
}

inline std::string use_templates(const std::string& text) {
  return use_json<nlohmann::json>(text) + use_json<nlohmann::ordered_json>(text);
}

}  // namespace hearth::precompiled
