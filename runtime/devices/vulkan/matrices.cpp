#include "runtime/devices/vulkan/matrices.hpp"

#include <algorithm>

namespace kiln::runtime::vulkan {

#ifdef VK_KHR_cooperative_matrix
namespace {

ir::Scalar scalar_of(VkComponentTypeKHR type) {
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return ir::Scalar::f16;
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return ir::Scalar::f32;
    case VK_COMPONENT_TYPE_SINT8_KHR: return ir::Scalar::i8;
    case VK_COMPONENT_TYPE_UINT8_KHR: return ir::Scalar::u8;
    case VK_COMPONENT_TYPE_SINT32_KHR: return ir::Scalar::i32;
    case VK_COMPONENT_TYPE_UINT32_KHR: return ir::Scalar::u32;
    default: return ir::Scalar::none;
  }
}

}  // namespace

std::vector<MatrixShape> find_matrix_shapes(const Instance& instance, VkPhysicalDevice device) {
  const auto query = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      instance.vkGetInstanceProcAddr(instance.handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  std::uint32_t count = 0;
  if (query == nullptr || query(device, &count, nullptr) != VK_SUCCESS) return {};
  // NOLINTNEXTLINE(*-invalid-enum-default-initialization): the driver fills them in.
  const VkCooperativeMatrixPropertiesKHR blank{.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  std::vector offers(count, blank);
  query(device, &count, offers.data());
  std::vector<MatrixShape> shapes;
  for (const VkCooperativeMatrixPropertiesKHR& offer : offers) {
    const MatrixShape shape{offer.MSize, offer.NSize, offer.KSize, scalar_of(offer.AType), scalar_of(offer.CType)};
    const bool is_plain = offer.scope == VK_SCOPE_SUBGROUP_KHR && offer.saturatingAccumulation == 0 &&
                          offer.AType == offer.BType && offer.CType == offer.ResultType;
    if (is_plain && shape.input != ir::Scalar::none && shape.accumulator != ir::Scalar::none) shapes.push_back(shape);
  }
  std::ranges::stable_sort(shapes, std::greater{},
                           [](const MatrixShape& shape) { return shape.m * shape.n * shape.k; });
  return shapes;
}

std::shared_ptr<void> matrix_features(void* next) {
  using Features = VkPhysicalDeviceCooperativeMatrixFeaturesKHR;
  return std::make_shared<Features>(
      Features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, next, VK_TRUE});
}
#else
std::vector<MatrixShape> find_matrix_shapes(const Instance& /*instance*/, VkPhysicalDevice /*device*/) { return {}; }
std::shared_ptr<void> matrix_features(void* /*next*/) { return nullptr; }
#endif

}  // namespace kiln::runtime::vulkan
