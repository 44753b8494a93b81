#include "ir/interpreter/check/faults.hpp"

#include <fmt/format.h>

#include "ir/spelling.hpp"
#include "ir/text/constants.hpp"

namespace kiln::ir::interpreter {
namespace {

std::string_view verb(const Instruction& access) {
  return access.code == Code::load ? "reads" : access.code == Code::store ? "writes" : "atomically updates";
}

}  // namespace

Error Faults::error(const Instruction& at, std::string_view what) const {
  return error_at(program_->header, program_->location(at), what);
}

std::string Faults::place(const Instruction& instruction) const {
  return ir::describe(program_->header, program_->location(instruction));
}

std::string Faults::array(const Instruction& access) const {
  const Resource& resource = (*program_)[access.resource()];
  if (!resource.name.empty()) return label(program_->header, access.resource());
  if (resource.space == Space::buffer) return fmt::format("the buffer of argument {}", arguments_[access.resource()]);
  return fmt::format("the {}{} from {}", name_in(kSpaceNames, resource.space),
                     resource.space == Space::table ? "" : " array", ir::describe(program_->header, resource.location));
}

std::string Faults::unit(Culprit culprit) const {
  const auto [x, y, z] = cube_->count;
  const auto along = [](std::uint64_t position) { return static_cast<std::uint32_t>(position); };
  return describe({.pos = {along(culprit.cube % x), along(culprit.cube / x % y), along(culprit.cube / x / y)}},
                  {.pos = culprit.unit});
}

Error Faults::out_of_bounds(Culprit culprit, const Unit& running, std::uint64_t length) const {
  const Instruction& access = *culprit.access;
  const bool is_guarded = running.frame[access.guard] == 0;
  return error(
      access,
      fmt::format(
          "{} out of bounds: {} {} index {} of {}, {}", access.code == Code::load ? "a read" : "a write", unit(culprit),
          verb(access), constant_text(access.input_type.scalar, running.frame[access.inputs[0]]), array(access),
          is_guarded ? "outside the slice or view that it goes through" : fmt::format("whose length is {}", length)));
}

Error Faults::race(Culprit later, Culprit earlier, std::uint64_t index) const {
  const bool is_alias = earlier.access->resource() != later.access->resource();
  return error(
      *later.access,
      fmt::format("a data race on index {} of {}: {} {} it at {}, and {} {} it{} at {}, with {} between them", index,
                  array(*later.access), unit(later), verb(*later.access), place(*later.access), unit(earlier),
                  verb(*earlier.access), is_alias ? " through " + array(*earlier.access) : "", place(*earlier.access),
                  later.cube == earlier.cube ? "no barrier" : "nothing to keep order"));
}

Error Faults::unwritten(Culprit user, std::string_view use, const UninitialisedRead& read) const {
  const std::string reading =
      fmt::format("a use of uninitialised memory: {} {} index {} of {} at {}, which nobody wrote",
                  unit({read.access, read.unit, user.cube}), verb(*read.access), read.index, array(*read.access),
                  place(*read.access));
  if (use.empty()) return error(*user.access, reading);
  return error(*user.access, fmt::format("{}, and unit {} {} at {}", reading, user.unit, use, place(*user.access)));
}

}  // namespace kiln::ir::interpreter
