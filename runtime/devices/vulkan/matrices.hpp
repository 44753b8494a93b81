#pragma once

#include <kiln/ir/matrix.hpp>

#include <memory>
#include <vector>

#include "runtime/devices/vulkan/api.hpp"

// VK_KHR_cooperative_matrix. Built with headers that predate it, kiln finds it on no device.
namespace kiln::runtime::vulkan {

inline constexpr const char* kMatrixExtension = "VK_KHR_cooperative_matrix";

// For a device that has the extension: its products for a subgroup, largest first.
std::vector<MatrixShape> find_matrix_shapes(const Instance& instance, VkPhysicalDevice device);

// The structure that turns it on, linked to `next`.
std::shared_ptr<void> matrix_features(void* next);

}  // namespace kiln::runtime::vulkan
