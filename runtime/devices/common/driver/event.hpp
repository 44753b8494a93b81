#pragma once

#include "runtime/devices/device.hpp"

namespace kiln::runtime::driver {

template <class Gpu>
class Event final : public DeviceEvent {
 public:
  using Api = typename Gpu::Api;

  explicit Event(std::shared_ptr<const Gpu> gpu, bool keeps_time = false) : gpu_(std::move(gpu)) {
    const typename Gpu::Scope scope(*gpu_);
    Api::get().event_create(&handle_, keeps_time ? 0 : Api::kEventWithoutTiming);
  }

  ~Event() override {
    const typename Gpu::Scope scope(*gpu_);
    Api::get().event_destroy.quietly(handle_);
  }

  [[nodiscard]] typename Api::Event handle() const { return handle_; }

  void record(typename Api::Stream stream) const {
    const typename Gpu::Scope scope(*gpu_);
    Api::get().event_record(handle_, stream);
  }

  void wait() const override {
    const typename Gpu::Scope scope(*gpu_);
    Api::get().event_sync(handle_);
  }

  [[nodiscard]] bool is_done() const override {
    const auto status = query();
    if (status != Api::kNotReady) Api::get().event_query.check(status);
    return status != Api::kNotReady;
  }

  // Work that has failed is not pending.
  [[nodiscard]] bool is_pending() const { return query() == Api::kNotReady; }

 private:
  [[nodiscard]] auto query() const {
    const typename Gpu::Scope scope(*gpu_);
    return Api::get().event_query.raw(handle_);
  }

  std::shared_ptr<const Gpu> gpu_;
  typename Api::Event handle_ = nullptr;
};

}  // namespace kiln::runtime::driver
