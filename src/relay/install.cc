#include "relay/install.h"

#include "base/atomic_file.h"
#include "base/environment.h"
#include "base/fail.h"
#include "base/text.h"
#include "formats/json_file.h"
#include "hub/cached_repository.h"
#include "hub/download.h"
#include "hub/retry.h"
#include "relay/unpack.h"

namespace hearth::relay {
namespace {

namespace fs = std::filesystem;

/// Another pin is another folder.
fs::path folder_of(const Backend& backend) {
  const Asset& asset = backend.asset();
  // The folder goes into LD_LIBRARY_PATH, where a colon divides.
  return hearth_cache_folder() / "backends" / replaced(backend.name, ":", "-") /
         std::format("{}-{}{}", backend.release, asset.sha256.substr(0, 16), asset.name);
}

std::optional<fs::path> server_in(const fs::path& folder, const Backend& backend) {
  for (const fs::path& file : hub::files_below(folder)) {
    if (file.filename() == backend.program()) return file;
  }
  return std::nullopt;
}

/// One release on its host, which never gets the hub's token.
class Release {
 public:
  explicit Release(const Backend& backend) : backend_(backend), session_("", settings_.certificate_bundle) {}

  hub::Download locate(const Asset& asset, bool allows_unverified) {
    const nlohmann::json entry = published_entry(asset);
    const std::string url = entry.at("browser_download_url");
    const auto published = formats::value_or<std::string>(entry, "digest", "");
    constexpr std::string_view kPrefix = "sha256:";
    const std::string digest =
        asset.sha256.empty() && published.starts_with(kPrefix) ? published.substr(kPrefix.size()) : asset.sha256;
    if (digest.empty() && !allows_unverified) {
      fail(
          "{}: no digest is pinned or published for it; pin one in --backends-file, or allow it with "
          "--allow-unverified-backends",
          url);
    }
    return {url, entry.at("size"), digest,
            [this, url](std::uint64_t first_byte, const hub::Sink& sink) { get(url, first_byte, sink); }};
  }

 private:
  nlohmann::json published_entry(const Asset& asset) {
    const std::string url = std::format("{}/repos/{}/releases/tags/{}", backend_.api, backend_.repository,
                                        hub::encode_path(backend_.release));
    std::string text;
    hub::with_retries([&] {
      get(url, 0, [&](std::uint64_t offset, std::string_view piece) {
        constexpr std::size_t kMaxListBytes = 16 << 20;
        if (offset > kMaxListBytes) fail("{}: is over {} bytes", url, kMaxListBytes);
        text.replace(offset, std::string::npos, piece);
      });
    });
    const nlohmann::json release = formats::parse_json_object(url, text);
    for (const nlohmann::json& entry : formats::member(release, "assets")) {
      if (formats::member(entry, "name") == asset.name) return entry;
    }
    fail("{}: the release has no {}", url, asset.name);
  }

  void get(const std::string& url, std::uint64_t first_byte, const hub::Sink& sink) {
    const hub::HttpResponse response =
        session_.send(hub::ranged_get(url, settings_.download_timeout, first_byte, sink));
    if (response.status >= 400) response.fail_with(std::format("{}: HTTP {}", url, response.status));
  }

  const Backend& backend_;
  hub::NetworkSettings settings_ = hub::network_settings();
  hub::HttpSession session_;
};

}  // namespace

std::optional<fs::path> installed_server(const Backend& backend) { return server_in(folder_of(backend), backend); }

fs::path install_server(const Backend& backend, const InstallOptions& options) try {
  const fs::path folder = folder_of(backend);
  const auto beside = [&](const char* ending) { return fs::path(folder.string() + ending); };
  fs::create_directories(folder.parent_path());
  const FileDescriptor lock = lock_file(beside(".lock"));
  if (const auto server = server_in(folder, backend); server && !options.again) return *server;
  if (hub::is_offline()) fail("the {} back end is not installed, and HF_HUB_OFFLINE forbids a download", backend.name);

  const fs::path staging = beside(".staging");
  const fs::path archive = staging / backend.asset().name;
  fs::create_directories(staging);
  Release release(backend);
  hub::download(release.locate(backend.asset(), options.allows_unverified), archive, options.on_download);
  try {
    fs::remove_all(staging / "files");
    unpack(archive, staging / "files");
    if (!server_in(staging / "files", backend)) fail("{}: holds no {}", backend.asset().name, backend.program());
  } catch (const Error&) {
    fs::remove_all(staging);
    throw;
  }
  fs::remove_all(staging / "old");
  if (fs::exists(folder)) fs::rename(folder, staging / "old");
  fs::rename(staging / "files", folder);
  fs::remove_all(staging);
  return *server_in(folder, backend);
} catch (const fs::filesystem_error& error) {
  fail("cannot install the {} back end: {}", backend.name, error.what());
} catch (const nlohmann::json::exception& error) {
  fail("{}: its list of assets is not as expected: {}", backend.repository, error.what());
}

}  // namespace hearth::relay
