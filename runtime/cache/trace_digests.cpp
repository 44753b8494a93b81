#include "runtime/cache/trace_digests.hpp"

#include <kiln/ir/text.hpp>

#include <mutex>

namespace kiln::runtime {
namespace {

// Bounds the memory of a program that launches ever new variants. Forgetting costs only a trace for each.
constexpr std::size_t kMaxKnown = 4096;

Digest digest_of_trace(const Request& request, const KernelSource& source) {
  const std::string text = ir::print(*source.build(request));
  return digest_of(text.data(), text.size());
}

}  // namespace

void TraceDigests::add_digest(Request& request, const KernelSource& source) {
  const bool is_unseen = request.key.unseen() > 0;
  request.add_key(is_unseen ? digest_of_trace(request, source) : remembered_digest(request, source),
                  request.first_unseen_argument);
}

Digest TraceDigests::remembered_digest(const Request& request, const KernelSource& source) {
  const u64 loads = support::count_library_loads();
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
