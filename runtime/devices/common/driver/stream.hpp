#pragma once

#include "runtime/devices/common/driver/issue.hpp"

namespace kiln::runtime::driver {

template <class Gpu>
struct Storage : Allocation {
  using Allocation::Allocation;

  mutable std::atomic<u64> users = 0;  // The set of streams that have had work with it.
  typename Streams<Gpu>::End after;    // Of work with the buffer that had this memory before.
};

template <class Gpu>
class Stream final : public DeviceStream {
 public:
  using Api = typename Gpu::Api;

  // It creates the driver's stream unless it is given one.
  Stream(std::shared_ptr<Streams<Gpu>> all, std::optional<typename Api::Stream> borrowed)
      : all_(std::move(all)), is_own_(!borrowed), track_(&all_->open(borrowed ? *borrowed : create(), is_own_)) {}

  ~Stream() override {
    const typename Gpu::Scope scope(*all_->gpu());
    const typename Api::Stream handle = track_->handle;
    all_->close(*track_);
    if (is_own_) Api::get().stream_destroy.quietly(handle);
  }

  [[nodiscard]] const typename Streams<Gpu>::Track& track() const { return *track_; }
  [[nodiscard]] std::optional<void*> native() const override { return track_->handle; }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    all_->on(*track_, [&](auto handle) {
      for (const Memory& memory : dispatch.buffers) use(memory);
      Issuer<Gpu>(handle).launch(kernel, dispatch);
    });
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    all_->on(*track_, [&](auto handle) {
      use(from.memory);
      use(to.memory);
      Issuer<Gpu>(handle).copy(from, to);
    });
  }

  void clear(const AnyBuffer& buffer) override {
    all_->on(*track_, [&](auto handle) {
      use(buffer.memory);
      Issuer<Gpu>(handle).clear(buffer);
    });
  }

  void replay(const std::shared_ptr<const DeviceGraph>& graph) override {
    all_->on(*track_, [&](auto handle) {
      for (const Command& command : graph->commands()) {
        for (const Memory& memory : command.buffers) use(memory);
      }
      static_cast<const Graph<Gpu>&>(*graph).launch(handle);
    });
  }

  // Unless the host's memory is pinned, the driver may make these wait.
  void write(const Memory& to, std::span<const std::byte> from) override {
    all_->on(*track_, [&](auto handle) {
      use(to);
      // Older HIP headers lack the const.
      Api::get().copy_in(Api::address(address_of(to)), const_cast<std::byte*>(from.data()), from.size(), handle);
    });
  }

  void read(const Memory& from, std::span<std::byte> to) override {
    all_->on(*track_, [&](auto handle) {
      use(from);
      Api::get().copy_out(to.data(), Api::address(address_of(from)), to.size(), handle);
    });
  }

  std::shared_ptr<const DeviceEvent> record() override { return all_->mark(*track_); }

  void wait_for(std::shared_ptr<const DeviceEvent> event) override {
    all_->on(*track_,
             [&](auto handle) { Api::get().stream_wait(handle, static_cast<const Event<Gpu>&>(*event).handle(), 0); });
  }

 private:
  [[nodiscard]] typename Api::Stream create() const {
    const typename Gpu::Scope scope(*all_->gpu());
    typename Api::Stream handle = nullptr;
    Api::get().stream_create(&handle, 0);
    return handle;
  }

  void use(const Memory& memory) const {
    const auto& storage = static_cast<const Storage<Gpu>&>(*memory.allocation);
    storage.users.fetch_or(track_->bit(), std::memory_order_relaxed);
    if (storage.after.mark && storage.after.stream != track_->id)
      Api::get().stream_wait(track_->handle, storage.after.mark->handle(), 0);
  }

  std::shared_ptr<Streams<Gpu>> all_;
  bool is_own_;
  typename Streams<Gpu>::Track* track_;
};

}  // namespace kiln::runtime::driver
