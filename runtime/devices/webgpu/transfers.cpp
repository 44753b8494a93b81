#include "runtime/devices/webgpu/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace kiln::runtime::webgpu {
namespace {

constexpr u64 kWord = 4;
constexpr u64 kStep = Queue::kMaxStagedBytes;

Place word_of(Place byte) { return {byte.buffer, byte.offset / kWord * kWord}; }

// How many of the bytes lie before the first whole word.
u64 head_of(Place place, u64 bytes) { return std::min((kWord - (place.offset % kWord)) % kWord, bytes); }

void patch_word(Queue& queue, Place to, std::span<const std::byte> from, bool keeps_rest) {
  if (from.empty()) return;
  std::array<std::byte, kWord> word{};
  if (keeps_rest) read_bytes(queue, word_of(to), word);
  std::memcpy(&word[to.offset % kWord], from.data(), from.size());
  queue.write(word_of(to), word);
}

void copy_through_host(Queue& queue, Place from, Place to, u64 bytes) {
  std::vector<std::byte> held;
  for (u64 done = 0; done < bytes; done += kStep) {
    held.resize(std::min(bytes - done, kStep));
    read_bytes(queue, from + done, held);
    write_bytes(queue, to + done, held, false);
  }
}

void copy_words(const Context& gpu, Queue& queue, Place from, Place to, u64 bytes) {
  if (from.buffer != to.buffer) {
    queue.copy(from, to, bytes);
    return;
  }
  const Owned<WGPUBuffer> between =
      gpu.create_buffer(std::min(bytes, kStep), WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
  for (u64 done = 0; done < bytes; done += kStep) {
    queue.copy(from + done, {between.get()}, std::min(bytes - done, kStep));
    queue.copy({between.get()}, to + done, std::min(bytes - done, kStep));
  }
  queue.submit_if_due(bytes);  // So that such buffers do not pile up.
}

}  // namespace

void read_bytes(Queue& queue, Place from, std::span<std::byte> to) {
  for (u64 done = 0; done < to.size();) {
    const u64 skipped = (from.offset + done) % kWord;
    const u64 bytes = std::min(to.size() - done, kStep - skipped);
    const std::span<const std::byte> words =
        queue.read(word_of(from + done), (skipped + bytes + kWord - 1) / kWord * kWord);
    std::memcpy(&to[done], &words[skipped], bytes);
    done += bytes;
  }
}

void write_bytes(Queue& queue, Place to, std::span<const std::byte> from, bool ends_buffer) {
  const u64 head = head_of(to, from.size());
  const u64 tail = head + ((from.size() - head) / kWord * kWord);
  patch_word(queue, to, from.first(head), true);
  patch_word(queue, to + tail, from.subspan(tail), !ends_buffer);
  for (u64 done = head; done < tail; done += kStep)
    queue.write(to + done, from.subspan(done, std::min(tail - done, kStep)));
}

void copy_bytes(const Context& gpu, Queue& queue, Place from, Place to, u64 bytes) {
  const u64 head = from.offset % kWord == to.offset % kWord ? head_of(to, bytes) : bytes;
  const u64 tail = head + ((bytes - head) / kWord * kWord);
  copy_through_host(queue, from, to, head);
  copy_through_host(queue, from + tail, to + tail, bytes - tail);
  if (tail > head) copy_words(gpu, queue, from + head, to + head, tail - head);
}

}  // namespace kiln::runtime::webgpu
