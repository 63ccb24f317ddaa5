#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "hub/http.h"
#include "hub/settings.h"

namespace hearth::hub {

struct RemoteFile {
  std::string repository;
  std::string name;
  std::string digest;
  std::uint64_t size = 0;

  std::string label() const { return repository + '/' + name; }
};

/// A repository on the hub, held at the commit that its main branch was on when this was constructed.
class RemoteRepository {
 public:
  RemoteRepository(std::string id, const NetworkSettings& settings);

  const std::string& commit() const { return commit_; }
  const std::set<std::string>& files() const { return files_; }

  RemoteFile describe(const std::string& name);

  /// Makes one ranged_get().
  void read(const RemoteFile& file, std::uint64_t first_byte, const Sink& sink);

 private:
  std::string file_url(const std::string& name) const;
  /// Turns an error status into an exception about `subject`.
  HttpResponse send(const HttpRequest& request, const std::string& subject);

  std::string id_;
  NetworkSettings settings_;
  HttpSession session_;
  std::string commit_;
  std::set<std::string> files_;
};

}  // namespace hearth::hub
