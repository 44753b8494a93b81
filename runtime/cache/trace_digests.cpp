#include "runtime/cache/trace_digests.hpp"

#include <kiln/ir/text.hpp>

#include <link.h>

#include <algorithm>
#include <mutex>

namespace kiln::runtime {
namespace {

// Bounds the memory of a program that launches ever new variants. Forgetting costs only a trace for each.
constexpr std::size_t kMaxKnown = 4096;

// Calls `visit` for the program and then for each shared library, until it gives true.
template <class Visit>
void visit_loaded_files(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* file, std::size_t, void* own) { return (*static_cast<Visit*>(own))(*file) ? 1 : 0; },
                  &visit);
}

u64 count_loads() {
  u64 loads = 0;
  visit_loaded_files([&](const dl_phdr_info& file) {
    loads = file.dlpi_adds;
    return true;
  });
  return loads;
}

Digest digest_of_trace(const Request& request, const KernelSource& source) {
  const std::string text = ir::print(*source.build(request));
  return digest_of(text.data(), text.size());
}

}  // namespace

TraceDigests::TraceDigests() {
  const auto own_code = reinterpret_cast<std::uintptr_t>(&count_loads);
  visit_loaded_files([&](const dl_phdr_info& file) {
    std::uintptr_t begin = UINTPTR_MAX;
    std::uintptr_t end = 0;
    for (const auto& segment : std::span(file.dlpi_phdr, file.dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      begin = std::min<std::uintptr_t>(begin, file.dlpi_addr + segment.p_vaddr);
      end = std::max<std::uintptr_t>(end, file.dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    own_library_ = {begin, end - begin};
    if (program_.size == 0) program_ = own_library_;
    return own_library_.holds(own_code);
  });
}

void TraceDigests::add_digest(Request& request, const KernelSource& source) {
  const bool is_unseen = request.key.unseen() > 0;
  request.add_key(is_unseen ? digest_of_trace(request, source) : remembered_digest(request, source),
                  request.first_unseen_argument);
}

Digest TraceDigests::remembered_digest(const Request& request, const KernelSource& source) {
  const u64 loads = count_loads();
  const Digest key = digest_of(request.key.span().data(), request.key.span().size_bytes());
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = known_.find(key); loads == loads_ && found != known_.end()) return found->second;
  }
  const Digest trace = digest_of_trace(request, source);
  const std::scoped_lock lock(mutex_);
  if (std::exchange(loads_, loads) != loads || known_.size() == kMaxKnown) known_.clear();
  return known_[key] = trace;
}

}  // namespace kiln::runtime
