#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <thread>

#include "commands/command_set.h"
#include "hearth/commands.h"
#include "home_assistant/fetch_home.h"

namespace hearth::home_assistant {

/// What --home, --sentences and --home-assistant say.
struct CommandSettings {
  std::filesystem::path home;
  std::vector<std::filesystem::path> sentences;
  std::string url;
};

/// The commands that are in force: those of files, or of a Home Assistant whose last known home stands while it is
/// down.
class CommandSource {
 public:
  using Log = std::function<void(const std::string&)>;

  /// Reads the files and any saved home, and connects to nothing. `language` is compiled ahead, if it is not empty.
  CommandSource(const CommandSettings& settings, std::string language, Log log);

  /// Null if there is neither a home nor any sentences.
  Commands current() const;

  /// Asks Home Assistant once. If that fails and no home was saved, it is an Error.
  void fetch_once();
  /// Keeps up with Home Assistant from now on, on a thread of its own.
  void follow();
  /// Has a followed Home Assistant asked again, and waits a moment for any change.
  void refresh();

 private:
  void adopt(const FetchedHome& fetched);
  Commands compiled(commands::Home home) const;
  void stay_connected(const std::stop_token& stop);
  void follow_changes(Connection& connection);

  std::string language_;
  Log log_;
  std::vector<commands::Sentences> sentences_;
  std::optional<Address> address_;
  /// As it was last fetched or saved. Only the thread that fetches uses it.
  std::optional<commands::Home> home_;
  std::string last_failure_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Commands commands_;
  bool is_connected_ = false;
  /// Calls of refresh(): all, and those that a finished fetch began after.
  std::uint64_t asked_ = 0;
  std::uint64_t answered_ = 0;
  std::jthread follower_;
};

}  // namespace hearth::home_assistant
