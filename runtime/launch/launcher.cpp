#include <kiln/runtime/launcher.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "ir/limits.hpp"
#include "runtime/client/client_state.hpp"

namespace kiln {

void runtime::Request::refuse(u32 argument, std::string_view what) const {
  const std::string which = argument == 0 ? "" : fmt::format("argument {}: ", argument);
  const std::string place = launched_at.line == 0 ? "" : fmt::format("{}:{}: ", launched_at.file, launched_at.line);
  throw Error(fmt::format("{}kernel \"{}\": {}{}", place, name, which, what));
}

void KernelLauncher::add_memory(const runtime::Memory& memory, ir::Scalar scalar, u64 line_size) {
  if (!memory.allocation) refuse(runtime::kNullBuffer);
  if (line_size != 1) {
    detail::check_line_size(*this, line_size);
    if (memory.size % line_size != 0) {
      refuse(fmt::format("the buffer's length, {}, is not a multiple of its line size, {}", memory.size, line_size));
    }
  }
  const ir::Type type{scalar, static_cast<u8>(line_size)};
  request_->slots.push_back({runtime::Slot::Kind::buffer, type, argument_, request_->buffers.span().size()});
  request_->buffers.push_back(memory);
}

namespace detail {

void check_line_size(const KernelLauncher& launcher, u64 line_size) {
  if (line_size == 0 || line_size > ir::kMaxLineSize) {
    launcher.refuse(fmt::format("a line size must be from 1 to {}, not {}", ir::kMaxLineSize, line_size));
  }
}

void refuse_number(const KernelLauncher& launcher, HostValue number, ir::Scalar type) {
  launcher.refuse(fmt::format("{} does not fit in {}", number.text(), to_string(ir::Type{type})));
}

}  // namespace detail
}  // namespace kiln
