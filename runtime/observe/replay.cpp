#include <atomic>

#include "ir/pipeline.hpp"
#include "runtime/launch/launchable.hpp"
#include "runtime/observe/arguments.hpp"
#include "runtime/observe/saved_launch.hpp"

namespace kiln::runtime {
namespace {

class SavedSource final : public KernelSource {
 public:
  explicit SavedSource(const SavedLaunch& saved) : saved_(&saved) {}

  [[nodiscard]] std::shared_ptr<const ir::Function> build(const Request& /*request*/) const override {
    return saved_->function;
  }

  [[nodiscard]] std::shared_ptr<const ir::Function> build_for_checking(const Request& /*request*/) const override {
    return std::make_shared<const ir::Function>(ir::prepare_for_checking(*saved_->function));
  }

 private:
  const SavedLaunch* saved_;
};

u64 next_serial() {
  static std::atomic<u64> last{0};
  return ++last;
}

}  // namespace

Replay::Replay(const Client& client, SavedLaunch saved)
    : client_(client),
      saved_(std::move(saved)),
      parameters_(saved_.parameters()),
      is_written_(saved_.blocks.size()),
      serial_(next_serial()) {
  for (const std::string_view block : saved_.blocks)
    blocks_.push_back(upload(client, block.data(), block.size(), ir::Scalar::u8).memory);
  const std::vector<Use> uses = buffer_uses(*saved_.function);
  auto use = uses.begin();
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    if (parameters_[index]->space != ir::Space::buffer) continue;
    const u32 block = saved_.arguments[index].block;
    if (use->reads) carried_.push_back(index);
    if (use->writes) is_written_[block] = true;
    if (use->writes) outputs_.push_back(index);
    ++use;
  }
  std::erase_if(carried_, [&](std::size_t index) { return !is_written_[saved_.arguments[index].block]; });
}

void Replay::launch(const Client& on) const {
  Request request(saved_.function->name, saved_.options(), saved_.function->cube_dim, {"", 0});
  request.key.push_back(1);  // The key's first word, where a traced kernel has its function's address.
  request.add_key(serial_, 0);
  add_arguments(request, parameters_, saved_.arguments, blocks_);
  runtime::launch(on, saved_.cube_count, request, SavedSource(saved_));
}

void Replay::reset() const {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const std::string_view saved = saved_.blocks[block];
    if (is_written_[block]) copy_in(client_, saved.data(), saved.size(), {blocks_[block], ir::Scalar::u8});
  }
}

SavedLaunch Replay::download() const {
  struct Storage {
    std::shared_ptr<const void> unchanged;
    std::vector<std::string> written;
  };
  const auto storage = std::make_shared<Storage>(Storage{saved_.storage, std::vector<std::string>(blocks_.size())});
  SavedLaunch now = saved_;
  now.storage = storage;
  client_.sync();
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (!is_written_[block]) continue;
    std::string& bytes = storage->written[block];
    bytes.resize(blocks_[block].size);
    runtime::download(client_, {blocks_[block], ir::Scalar::u8}, bytes.data(), bytes.size());
    now.blocks[block] = bytes;
  }
  return now;
}

}  // namespace kiln::runtime
