#include "base/child.h"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include <format>
#include <fstream>

#include "base/file_descriptor.h"
#include "hearth/error.h"

namespace hearth {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::chrono::seconds kChildPatience(300);

TEST(Child, GetsTheSharedDescriptorAndTheLibraryFolder) {
  const FileDescriptor file(::memfd_create("shared", MFD_CLOEXEC));
  const Child child({"/bin/sh", "-c", std::format("echo $LD_LIBRARY_PATH >&{}; echo done; exit 3", file.get())},
                    {.library_folder = "/vendor/lib", .shared_descriptor = file.get()});
  EXPECT_EQ(child.death(kChildPatience), "/bin/sh exited with code 3; its last lines: done");
  std::string written;
  std::ifstream(std::format("/proc/self/fd/{}", file.get())) >> written;
  EXPECT_THAT(written, ::testing::MatchesRegex("/bin:(.*:)?/vendor/lib"));
}

TEST(Child, AProgramThatCannotRunIsAnErrorWithItsCause) {
  EXPECT_THAT([] { const Child child({"/absent/program"}, {}); },
              ThrowsMessage<Error>(HasSubstr("/absent/program: cannot run it: No such file")));
}

/// In a mount namespace of its own. It exits with 0 if the message was right, and with 2 if it may not mount.
[[noreturn]] void run_from_noexec_mount() {
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount("none", folder.c_str(), "tmpfs", MS_NOEXEC, nullptr) != 0) {
    std::_Exit(2);
  }
  std::filesystem::copy_file("/bin/sh", folder / "server");
  try {
    const Child child({folder / "server"}, {});
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("mounted noexec") != std::string_view::npos) std::_Exit(0);
  }
  std::_Exit(1);
}

TEST(ChildDeathTest, NamesAFileSystemThatIsMountedNoexec) {
  int code = -1;
  const auto has_exited = [&](int status) {
    code = WEXITSTATUS(status);
    return WIFEXITED(status);
  };
  ASSERT_EXIT(run_from_noexec_mount(), has_exited, "");
  if (code == 2) GTEST_SKIP() << "this user may not mount";
  EXPECT_EQ(code, 0);
}

}  // namespace
}  // namespace hearth
