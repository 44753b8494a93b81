#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/client.hpp>

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kiln::runtime {

// One launch with its arguments, as KILN_RECORD writes it to a `.krec` file. docs/measuring.md has the format.
struct SavedLaunch {
  static constexpr std::string_view kExtension = ".krec";
  static constexpr u64 kMaxBytes = u64{4} << 30;

  // What one parameter of the function was given.
  struct Argument {
    u32 number = 0;  // Which of the launch's arguments it is part of, counting from 1.
    u32 block = 0;   // A buffer lies in this block,
    u64 offset = 0;  // from this byte.
    u64 value = 0;   // A buffer's size in scalars, or a scalar's or an extent's bits.
  };

  // Both throw an `Error` that starts with the path, and says what is wrong with the file.
  static SavedLaunch load(const std::filesystem::path& path);
  static SavedLaunch parse(std::string bytes, const std::string& path);

  // Whether these are the first bytes of such a file.
  static bool is_start(std::string_view bytes);

  [[nodiscard]] std::string serialise() const;

  // Returns the function's parameters, one for each of `arguments`.
  [[nodiscard]] std::vector<const ir::Resource*> parameters() const;

  // Returns the specialisation that the launch was compiled with.
  [[nodiscard]] Specialisation specialisation() const;
  [[nodiscard]] KernelOptions options() const { return {function->math, function->bounds}; }

  std::shared_ptr<const ir::Function> function;  // From `ir::prepare`.
  std::string device;                            // Where it ran.
  u32 plane_dim = 0;
  CubeCount cube_count;
  std::vector<Argument> arguments;
  // The memory before the launch. Buffers that overlap share a block, and each block began at a multiple of 64 bytes.
  std::vector<std::string_view> blocks;
  std::shared_ptr<const void> storage;  // Holds the blocks.
};

// Uploads a saved launch's buffers to a device, with their original overlap and alignment, and launches it again.
class Replay {
 public:
  Replay(const Client& client, SavedLaunch saved);

  void launch() const { launch(client_); }
  void launch(const Client& on) const;  // `on` must share the client's buffers, as a stream does.

  // Restores the saved contents of the buffers that the kernel may write.
  void reset() const;

  // Returns the indices of the arguments that the kernel may write.
  [[nodiscard]] const std::vector<std::size_t>& outputs() const { return outputs_; }

  // The indices of the buffers in which the kernel may read what an earlier launch of it wrote.
  [[nodiscard]] const std::vector<std::size_t>& carried() const { return carried_; }
  [[nodiscard]] bool works_in_place() const { return !carried_.empty(); }

  // Waits, and gives the same launch with the memory as it is now.
  [[nodiscard]] SavedLaunch download() const;

 private:
  Client client_;
  SavedLaunch saved_;
  std::vector<const ir::Resource*> parameters_;
  std::vector<Memory> blocks_;
  std::vector<bool> is_written_;  // One for each block.
  std::vector<std::size_t> outputs_;
  std::vector<std::size_t> carried_;
  u64 serial_;
};

}  // namespace kiln::runtime
