#include "runtime/devices/vulkan/adapter.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/devices/common/mesa_faults.hpp"
#include "runtime/devices/common/swiftshader_faults.hpp"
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

codegen::SpirvFeatures find_features(const Instance& instance, const Adapter& adapter,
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
  // Without AVX-512 it rounds f64 as if it had the digits of f32. It takes any barrier, and a workgroup's fence, for a
  // barrier of the whole workgroup. And to it 0 / 0 is 0, once it has found the numerator to be constant.
  const bool is_lavapipe = adapter.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  const MesaFaults faults(adapter.v12.driverInfo, is_lavapipe);
  const bool is_swiftshader = adapter.v12.driverID == VK_DRIVER_ID_GOOGLE_SWIFTSHADER;
  return {
      .float64 = float64,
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
      .subgroups = (adapter.v11.subgroupSupportedOperations & kSubgroupOperations) == kSubgroupOperations &&
                   adapter.v11.subgroupSize >= 4 && adapter.v13.minSubgroupSize <= 64,
      .buffer_atomic_adds = {chain.float_atomics.shaderBufferFloat32AtomicAdd != 0,
                             chain.float_atomics.shaderBufferFloat64AtomicAdd != 0},
      .shared_atomic_adds = {chain.float_atomics.shaderSharedFloat32AtomicAdd != 0,
                             chain.float_atomics.shaderSharedFloat64AtomicAdd != 0},
      .keeps_special_floats =
          in_each_width(floats.shaderSignedZeroInfNanPreserveFloat32, floats.shaderSignedZeroInfNanPreserveFloat64),
      .keeps_subnormals = keeps_subnormals,
      .sets_rounding = sets_rounding,
      .reconverges = chain.reconvergence.shaderSubgroupUniformControlFlow != 0,
      .rounds_f64 = !is_lavapipe,
      .has_subgroup_barriers = !is_lavapipe,
      .has_workgroup_fences = !is_lavapipe,
      .respects_zeros = !is_lavapipe,
      .merges_bits = !is_lavapipe,
      .shifts_products = !is_lavapipe,
      .folds_signed_integers = faults.folds_signed_integers,
      .folds_wide_shifts = faults.folds_wide_shifts,
      .masks_uniform_loads = faults.masks_uniform_loads,
      .push_constant_bytes = std::min(adapter.core.limits.maxPushConstantsSize, 256U),
      .matrix_shapes = has_halves && has(kMatrixExtension) ? find_matrix_shapes(instance, adapter.handle)
                                                           : std::vector<MatrixShape>{},
      .stops_spare_lanes = !is_lavapipe,
      .control_flow = is_swiftshader ? kSwiftShaderControlFlow : faults.control_flow,
      .propagates_constants = !is_swiftshader,
      .takes_uniform_operands = adapter.v12.driverID != VK_DRIVER_ID_MESA_RADV || faults.radv_takes_uniform_operands};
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
