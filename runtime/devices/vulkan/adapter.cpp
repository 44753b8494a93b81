#include "runtime/devices/vulkan/adapter.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/devices/common/graphics_drivers.hpp"
#include "runtime/devices/common/kept_instance.hpp"
#include "runtime/devices/vulkan/matrices.hpp"
#include "runtime/devices/vulkan/size.hpp"

namespace kiln::runtime::vulkan {
namespace {

template <class T, class Query>
std::vector<T> enumerate(const Query& query) {
  std::uint32_t count = 0;
  query(&count, nullptr);
  std::vector<T> items(count);
  query(&count, items.data());
  items.resize(count);
  return items;
}

codegen::Features find_features(const Instance& instance, const Adapter& adapter,
                                const std::function<bool(std::string_view)>& has) {
  FeatureChain chain(has(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME),
                     has(VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME));
  instance.vkGetPhysicalDeviceFeatures2(adapter.handle, &chain.core);
  constexpr VkSubgroupFeatureFlags kSubgroupOperations = VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                                         VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                                                         VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  const bool float64 = chain.core.features.shaderFloat64 != 0;
  const auto in_each_width = [&](VkBool32 single, VkBool32 twice) { return single != 0 && (twice != 0 || !float64); };
  const VkPhysicalDeviceVulkan12Properties& floats = adapter.v12;
  const bool has_halves = chain.v12.shaderFloat16 != 0;
  const bool keeps_subnormals = in_each_width(floats.shaderDenormPreserveFloat32, floats.shaderDenormPreserveFloat64);
  const bool sets_rounding = in_each_width(floats.shaderRoundingModeRTEFloat32, floats.shaderRoundingModeRTEFloat64);
  // Some devices tie the modes of f16 to those of the wider floats.
  const auto can_set = [](VkBool32 mode, VkShaderFloatControlsIndependence independence, bool is_set_for_others) {
    return mode != 0 && (is_set_for_others || independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL);
  };
  return {.float64 = float64,
          .float16 = has_halves && floats.shaderSignedZeroInfNanPreserveFloat16 != 0 &&
                     can_set(floats.shaderDenormPreserveFloat16, floats.denormBehaviorIndependence, keeps_subnormals) &&
                     can_set(floats.shaderRoundingModeRTEFloat16, floats.roundingModeIndependence, sets_rounding),
          .int8 = chain.v12.shaderInt8 != 0,
          .int16 = chain.core.features.shaderInt16 != 0,
          .int64 = chain.core.features.shaderInt64 != 0,
          .storage8 = chain.v12.storageBuffer8BitAccess != 0,
          .storage16 = chain.v11.storageBuffer16BitAccess != 0,
          .buffer_atomics64 = chain.v12.shaderBufferInt64Atomics != 0,
          .shared_atomics64 = chain.v12.shaderSharedInt64Atomics != 0,
          .buffer_atomic_adds = {chain.float_atomics.shaderBufferFloat32AtomicAdd != 0,
                                 chain.float_atomics.shaderBufferFloat64AtomicAdd != 0},
          .shared_atomic_adds = {chain.float_atomics.shaderSharedFloat32AtomicAdd != 0,
                                 chain.float_atomics.shaderSharedFloat64AtomicAdd != 0},
          .subgroups = (adapter.v11.subgroupSupportedOperations & kSubgroupOperations) == kSubgroupOperations &&
                       adapter.v11.subgroupSize >= 4 && adapter.v13.minSubgroupSize <= 64,
          .reconverges = chain.reconvergence.shaderSubgroupUniformControlFlow != 0,
          .keeps_special_floats =
              in_each_width(floats.shaderSignedZeroInfNanPreserveFloat32, floats.shaderSignedZeroInfNanPreserveFloat64),
          .keeps_subnormals = keeps_subnormals,
          .sets_rounding = sets_rounding,
          .matrix_shapes = has_halves && has(kMatrixExtension) ? find_matrix_shapes(instance, adapter.handle)
                                                               : std::vector<MatrixShape>{}};
}

GraphicsDriver driver_of(const Adapter& adapter) {
  switch (adapter.v12.driverID) {
    case VK_DRIVER_ID_MESA_LLVMPIPE: return GraphicsDriver::lavapipe;
    case VK_DRIVER_ID_MESA_RADV: return GraphicsDriver::radv;
    case VK_DRIVER_ID_GOOGLE_SWIFTSHADER: return GraphicsDriver::swiftshader;
    default: return GraphicsDriver::other;
  }
}

int rank(const Adapter& adapter) {
  switch (adapter.core.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 0;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return 2;
    default: return 1;
  }
}

}  // namespace

FeatureChain::FeatureChain(bool has_float_atomics, bool has_reconvergence) {
  core.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = &v13;
  if (has_float_atomics) float_atomics.pNext = std::exchange(v13.pNext, &float_atomics);
  if (has_reconvergence) reconvergence.pNext = std::exchange(v13.pNext, &reconvergence);
}

Adapter::Adapter(const Instance& instance, VkPhysicalDevice device) : handle(device) {
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &v11};
  v11.pNext = &v12;
  v12.pNext = &v13;
  instance.vkGetPhysicalDeviceProperties2(device, &all);
  v11.pNext = v12.pNext = nullptr;
  core = all.properties;
  instance.vkGetPhysicalDeviceMemoryProperties(device, &memory);
  const auto extensions = enumerate<VkExtensionProperties>([&](std::uint32_t* count, VkExtensionProperties* items) {
    check(instance.vkEnumerateDeviceExtensionProperties(device, nullptr, count, items),
          "vkEnumerateDeviceExtensionProperties");
  });
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions,
                               [&](const VkExtensionProperties& known) { return name == known.extensionName; });
  };
  features = find_features(instance, *this, has);
  size = find_size(instance, device, has);
  const auto families = enumerate<VkQueueFamilyProperties>([&](std::uint32_t* count, VkQueueFamilyProperties* items) {
    instance.vkGetPhysicalDeviceQueueFamilyProperties(device, count, items);
  });
  const auto found = std::ranges::find_if(
      families, [](const auto& family) { return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
  if (found == families.end()) return;
  queue_family = static_cast<std::uint32_t>(found - families.begin());
  timestamp_bits = found->timestampValidBits;
}

codegen::Target Adapter::target(std::uint32_t plane_dim) const {
  const VkPhysicalDeviceLimits& limits = core.limits;
  std::uint32_t units = std::min({limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0], 1024U});
  if (plane_dim != v11.subgroupSize) units = std::min(units, plane_dim * v13.maxComputeWorkgroupSubgroups);
  codegen::Target made = codegen::find_target("spirv", {.plane_dim = plane_dim});
  made.name = fmt::format("device \"vulkan\" ({})", std::string_view(core.deviceName));
  made.limits.cube_units = units / plane_dim * plane_dim;
  made.limits.shared_bytes = limits.maxComputeSharedMemorySize;
  made.limits.inline_argument_bytes = push_constant_bytes();
  made.features = features;
  adapt_to_driver(made, driver_of(*this), v12.driverInfo, true);
  return made;
}

VkDevice Adapter::create_device(const Instance& instance) const {
  const auto flag = [](bool wanted) { return static_cast<VkBool32>(wanted); };
  const auto in_buffers = features.buffer_atomic_adds;
  const auto in_shared = features.shared_atomic_adds;
  const bool adds_floats = in_buffers.f32 || in_buffers.f64 || in_shared.f32 || in_shared.f64;
  FeatureChain chain(adds_floats, features.reconverges);
  // Vulkan 1.3 requires these six.
  chain.v12.bufferDeviceAddress = chain.v12.vulkanMemoryModel = chain.v12.shaderSubgroupExtendedTypes = VK_TRUE;
  chain.v13.subgroupSizeControl = chain.v13.computeFullSubgroups = chain.v13.shaderIntegerDotProduct = VK_TRUE;
  chain.core.features.shaderFloat64 = flag(features.float64);
  chain.core.features.shaderInt16 = flag(features.int16);
  chain.core.features.shaderInt64 = flag(features.int64);
  chain.v11.storageBuffer16BitAccess = flag(features.storage16);
  chain.v12.shaderFloat16 = flag(features.float16 || !features.matrix_shapes.empty());
  chain.v12.shaderInt8 = flag(features.int8);
  chain.v12.storageBuffer8BitAccess = flag(features.storage8);
  chain.v12.shaderBufferInt64Atomics = flag(features.buffer_atomics64);
  chain.v12.shaderSharedInt64Atomics = flag(features.shared_atomics64);
  chain.float_atomics.shaderBufferFloat32AtomicAdd = flag(in_buffers.f32);
  chain.float_atomics.shaderBufferFloat64AtomicAdd = flag(in_buffers.f64);
  chain.float_atomics.shaderSharedFloat32AtomicAdd = flag(in_shared.f32);
  chain.float_atomics.shaderSharedFloat64AtomicAdd = flag(in_shared.f64);
  chain.reconvergence.shaderSubgroupUniformControlFlow = VK_TRUE;
  std::vector<const char*> extensions;
  if (adds_floats) extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  if (features.reconverges) extensions.push_back(VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME);
  const std::shared_ptr<void> matrices = features.matrix_shapes.empty() ? nullptr : matrix_features(&chain.core);
  if (matrices) extensions.push_back(kMatrixExtension);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family.value(),
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = matrices ? matrices.get() : &chain.core,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  check(instance.vkCreateDevice(handle, &info, nullptr, &device), "vkCreateDevice", core.deviceName);
  return device;
}

std::shared_ptr<const Instance> get_instance() {
  return KeptInstance<const Instance>::get_or([] { return std::make_shared<const Instance>(); });
}

std::vector<Adapter> find_adapters(const Instance& instance) {
  const auto devices = enumerate<VkPhysicalDevice>([&](std::uint32_t* count, VkPhysicalDevice* items) {
    check(instance.vkEnumeratePhysicalDevices(instance.handle, count, items), "vkEnumeratePhysicalDevices");
  });
  std::vector<Adapter> adapters;
  std::string why = "the drivers found no device";
  for (VkPhysicalDevice device : devices) {
    VkPhysicalDeviceProperties properties;
    instance.vkGetPhysicalDeviceProperties(device, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_3) {
      why = fmt::format("{} has Vulkan 1.{}, and kiln needs 1.3", std::string_view(properties.deviceName),
                        VK_API_VERSION_MINOR(properties.apiVersion));
    } else if (const Adapter adapter(instance, device); adapter.queue_family) {
      adapters.push_back(adapter);
    }
  }
  if (adapters.empty()) throw Error(why);
  std::ranges::stable_sort(adapters, {}, rank);
  return adapters;
}

}  // namespace kiln::runtime::vulkan
