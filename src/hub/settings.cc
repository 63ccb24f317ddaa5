#include "hub/settings.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "base/environment.h"
#include "base/fail.h"
#include "base/mapping.h"
#include "base/text.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;

/// Expands "~/", which service files and container settings pass on as it stands.
std::optional<fs::path> path_variable(const char* name) {
  const auto value = environment_variable(name);
  const auto home = environment_variable("HOME");
  if (value && home && value->starts_with("~/")) return fs::path(*home) / value->substr(2);
  return value;
}

fs::path hub_home() {
  if (auto folder = path_variable("HF_HOME")) return *folder;
  return user_cache_folder() / "huggingface";
}

std::string read_token() {
  if (const auto token = environment_variable("HF_TOKEN")) return trim(*token);
  const auto named = path_variable("HF_TOKEN_PATH");
  const fs::path file = named ? *named : hub_home() / "token";
  return fs::exists(file) ? trim(Mapping::of_file(file).text()) : "";
}

std::chrono::seconds read_timeout(const char* name) {
  const std::string text = environment_variable(name).value_or("10");
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(seconds > 0)) fail("{} must be a positive number of seconds, not '{}'", name, text);
  // People write "never" as a huge number, which libcurl would refuse.
  constexpr double kLongest = 12 * 60 * 60;
  return std::chrono::seconds(static_cast<long>(std::ceil(std::min(seconds, kLongest))));
}

std::string certificate_bundle() {
  for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const auto named = environment_variable(name)) return *named;
  }
  // The package's libcurl would look where it was built.
  const fs::path packaged = installation_folder() / "share/hearth/cacert.pem";
  return fs::exists(packaged) ? packaged : "";
}

}  // namespace

fs::path cache_root() {
  if (auto folder = path_variable("HF_HUB_CACHE")) return *folder;
  if (auto folder = path_variable("HUGGINGFACE_HUB_CACHE")) return *folder;
  return hub_home() / "hub";
}

bool is_offline() {
  const std::string value = lower_case(environment_variable("HF_HUB_OFFLINE").value_or(""));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

NetworkSettings network_settings() {
  return {
      .endpoint = trim(environment_variable("HF_ENDPOINT").value_or("https://huggingface.co"), "/"),
      .token = read_token(),
      .certificate_bundle = certificate_bundle(),
      .metadata_timeout = read_timeout("HF_HUB_ETAG_TIMEOUT"),
      .download_timeout = read_timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
  };
}

}  // namespace hearth::hub
