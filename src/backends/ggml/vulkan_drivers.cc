// ggml does not tell the driver, so this asks Vulkan's loader. The few structures are declared here, in Vulkan's fixed
// layout, so that the build needs no Vulkan SDK.

#include "backends/ggml/vulkan_drivers.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <format>
#include <memory>
#include <span>

namespace hearth::ggml {
namespace {

using VulkanName = std::array<char, 256>;

struct VkApplicationInfo {
  int type = 0;
  const void* next = nullptr;
  const char* application = nullptr;
  std::uint32_t application_version = 0;
  const char* engine = nullptr;
  std::uint32_t engine_version = 0;
  /// Vulkan 1.2, which ggml needs too.
  std::uint32_t api_version = 1U << 22 | 2U << 12;
};

struct VkInstanceCreateInfo {
  int type = 1;
  const void* next = nullptr;
  std::uint32_t flags = 0;
  const VkApplicationInfo* application = nullptr;
  std::uint32_t layer_count = 0;
  const char* const* layers = nullptr;
  std::uint32_t extension_count = 0;
  const char* const* extensions = nullptr;
};

struct VkPhysicalDeviceDriverProperties {
  int type = 1000196000;
  void* next = nullptr;
  int id = 0;
  VulkanName name{};
  VulkanName info{};
  std::uint32_t conformance_version = 0;
};

struct VkPhysicalDeviceProperties2 {
  int type = 1000059001;
  void* next = nullptr;
  std::array<std::uint32_t, 5> versions_ids_and_type{};
  VulkanName name{};
  std::array<std::byte, 548> uuid_and_limits{};
};
static_assert(sizeof(VkPhysicalDeviceProperties2) == 840);

}  // namespace

std::map<std::string, std::string> vulkan_drivers() {
  const std::unique_ptr<void, int (*)(void*)> loader(::dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NOLOAD), ::dlclose);
  if (!loader) return {};
  const auto find = [&]<typename Function>(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(::dlsym(loader.get(), name));
    return function != nullptr;
  };
  int (*create)(const VkInstanceCreateInfo*, const void* allocator, void** instance) = nullptr;
  int (*enumerate)(void* instance, std::uint32_t* count, void** devices) = nullptr;
  void (*describe)(void* device, VkPhysicalDeviceProperties2*) = nullptr;
  void (*destroy)(void* instance, const void* allocator) = nullptr;
  if (!find("vkCreateInstance", create) || !find("vkEnumeratePhysicalDevices", enumerate) ||
      !find("vkGetPhysicalDeviceProperties2", describe) || !find("vkDestroyInstance", destroy)) {
    return {};
  }

  const VkApplicationInfo application;
  const VkInstanceCreateInfo settings{.application = &application};
  void* instance = nullptr;
  if (create(&settings, nullptr, &instance) != 0) return {};
  std::array<void*, 32> devices{};
  std::uint32_t count = devices.size();
  if (enumerate(instance, &count, devices.data()) < 0) count = 0;
  std::map<std::string, std::string> drivers;
  for (void* device : std::span(devices).first(count)) {
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceProperties2 properties{.next = &driver};
    describe(device, &properties);
    drivers.try_emplace(properties.name.data(), std::format("{} {}", driver.name.data(), driver.info.data()));
  }
  destroy(instance, nullptr);
  return drivers;
}

}  // namespace hearth::ggml
