#include "home_assistant/command_source.h"

#include "base/environment.h"
#include "base/fail.h"
#include "home_assistant/saved_home.h"

namespace hearth::home_assistant {
namespace {

using namespace std::chrono_literals;

/// Some changes bring no event, such as exposing an entity that is not in the registry.
constexpr auto kPollInterval = 30s;
constexpr auto kRetryInterval = 2s;
/// Events come in bursts, as when an integration is added.
constexpr auto kMinEventInterval = 250ms;
/// No command is over by then, so the speaker does not wait for it.
constexpr auto kMaxRefreshWait = 300ms;

}  // namespace

CommandSource::CommandSource(const CommandSettings& settings, std::string language, Log log)
    : language_(std::move(language)),
      log_(std::move(log)),
      sentences_(commands::read_sentence_files(settings.sentences)) {
  if (!settings.url.empty()) {
    if (!settings.home.empty()) fail<OptionError>("--home and --home-assistant each give the home: choose one");
    address_ = Address::from(settings.url, environment_variable("HEARTH_HOME_ASSISTANT_TOKEN").value_or(""));
    home_ = read_saved_home(address_->url);
    commands_ = compiled(home_.value_or(commands::Home()));
  } else if (!settings.home.empty()) {
    commands_ = compiled(commands::home_from(commands::read_yaml_file(settings.home)));
  } else if (!sentences_.empty()) {
    commands_ = std::make_shared<commands::CommandSet>(std::nullopt, sentences_);
  }
}

Commands CommandSource::current() const {
  const std::scoped_lock lock(mutex_);
  return commands_;
}

/// With the languages that are likely to be spoken, so that no command waits for its grammar.
Commands CommandSource::compiled(commands::Home home) const {
  const Commands set = std::make_shared<commands::CommandSet>(std::move(home), sentences_);
  const Commands old = current();
  std::vector<std::string> languages = old ? old->languages_in_use() : std::vector<std::string>();
  languages.insert(languages.end(), {language_, set->own_language()});
  for (const std::string& language : languages) {
    if (const auto tag = commands::closest_tag(language, set->languages())) set->grammar(*tag);
  }
  return set;
}

void CommandSource::adopt(const FetchedHome& fetched) {
  if (fetched.home == home_) return;
  const commands::Home& home = fetched.home;
  commands::check_names(home.names());
  Commands set = compiled(home);
  {
    const std::scoped_lock lock(mutex_);
    commands_.swap(set);
  }
  home_ = home;
  for (const std::string& omission : fetched.omissions) log_("warning: left out of Home Assistant's home: " + omission);
  try {
    save_home(address_->url, home);
  } catch (const std::exception& error) {
    log_(std::format("warning: cannot save the home for the next start: {}", error.what()));
  }
  if (follower_.joinable()) {
    log_(std::format("Home Assistant's home: {} entities, {} areas, {} floors, {} sentence triggers",
                     home.entities.size(), home.areas.size(), home.floors.size(), home.triggers.size()));
  }
}

void CommandSource::fetch_once() try {
  if (!address_) return;
  Connection connection(*address_, {});
  adopt(fetch_home(connection));
} catch (const Error& error) {
  if (!home_) fail("Home Assistant at {}: {}", address_->url, error.what());
  log_(std::format("warning: Home Assistant at {}: {}; using its last known home", address_->url, error.what()));
}

void CommandSource::follow() {
  // The thread reads `follower_`, and takes this lock first.
  const std::scoped_lock lock(mutex_);
  if (address_) follower_ = std::jthread([this](const std::stop_token& stop) { stay_connected(stop); });
}

void CommandSource::refresh() {
  std::unique_lock lock(mutex_);
  const std::uint64_t mine = ++asked_;
  changed_.notify_all();
  changed_.wait_for(lock, kMaxRefreshWait, [&] { return !is_connected_ || answered_ >= mine; });
}

void CommandSource::stay_connected(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      Connection connection(*address_, stop);
      follow_changes(connection);
    } catch (const std::exception& error) {
      if (!stop.stop_requested() && std::exchange(last_failure_, error.what()) != error.what()) {
        log_(std::format("warning: Home Assistant at {}: {}; {}", address_->url, error.what(),
                         home_ ? "its last known home stands" : "no names are known until it answers"));
      }
    }
    std::unique_lock lock(mutex_);
    is_connected_ = false;
    changed_.notify_all();
    changed_.wait_for(lock, stop, kRetryInterval, [] { return false; });
  }
}

void CommandSource::follow_changes(Connection& connection) {
  const auto asked = [this] {
    const std::scoped_lock lock(mutex_);
    is_connected_ = true;
    return asked_;
  };
  subscribe_to_changes(connection);
  for (;;) {
    const std::uint64_t answering = asked();
    adopt(fetch_home(connection));
    if (!std::exchange(last_failure_, "").empty()) log_("Home Assistant answers again");
    {
      const std::scoped_lock lock(mutex_);
      answered_ = answering;
      changed_.notify_all();
    }
    const auto fetched = std::chrono::steady_clock::now();
    for (bool has_changed = false; asked() == answering;) {
      has_changed |= connection.take_event(20ms);
      if (std::chrono::steady_clock::now() - fetched >= (has_changed ? kMinEventInterval : kPollInterval)) break;
    }
  }
}

}  // namespace hearth::home_assistant
