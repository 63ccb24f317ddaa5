#include "hub/verification.h"

#include "base/derived_cache.h"
#include "base/fail.h"
#include "hub/digest.h"

namespace hearth::hub {

void verify_weights(const CachedModel& model) {
  ThreadPool this_thread(1);
  for (const std::filesystem::path& file : model.files) {
    const std::optional<std::string> digest = recorded_digest(file);
    // A parser finds the damage in the other files.
    if (!digest || file.extension() == ".json" || file.extension() == ".txt") continue;
    const Derived verdict{.name = "its verdict", .extension = "verified", .sources = {file}, .layout = *digest};
    if (read_derived(verdict, this_thread, {})) continue;
    if (!has_digest(file, *digest)) {
      fail("{}: is damaged, since it lacks the digest that it was downloaded with; 'hearth pull {}' fetches it again",
           file.string(), model.id.text());
    }
    write_derived(verdict, std::as_bytes(std::span(*digest)), this_thread, {});
  }
}

}  // namespace hearth::hub
