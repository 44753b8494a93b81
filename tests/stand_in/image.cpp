#include "tests/stand_in/image.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <sstream>
#include <vector>

namespace stand_in {
namespace {

constexpr std::string_view kPtxStart = "// stand-in\n.version 7.0\n.target ";
constexpr Elf64_Word kMark = 0x57a9d;

struct Headers {
  Elf64_Ehdr file;
  Elf64_Phdr payload;
  Elf64_Phdr notes;
  Elf64_Nhdr note;
  char owner[8];
};

}  // namespace

std::string wrap(const Image& image, std::string_view metadata) {
  if (image.is_ptx) {
    const std::vector<unsigned char> bytes(image.object.begin(), image.object.end());
    return fmt::format("{}{} {}\n", kPtxStart, image.arch, fmt::join(bytes, " "));
  }
  const std::string payload = image.arch + ' ' + image.object;
  constexpr std::size_t kNoteEnd = offsetof(Headers, owner) + sizeof(Headers::owner);
  const Headers headers{
      .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
               .e_machine = static_cast<Elf64_Half>(metadata.empty() ? EM_CUDA : EM_AMDGPU),
               .e_phoff = offsetof(Headers, payload),
               .e_flags = kMark,
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 2},
      .payload = {.p_type = PT_LOAD, .p_offset = kNoteEnd + metadata.size(), .p_filesz = payload.size()},
      .notes = {.p_type = PT_NOTE,
                .p_offset = offsetof(Headers, note),
                .p_filesz = kNoteEnd - offsetof(Headers, note) + metadata.size()},
      .note = {.n_namesz = 7, .n_descsz = static_cast<Elf64_Word>(metadata.size()), .n_type = 32},
      .owner = "AMDGPU"};
  return std::string(reinterpret_cast<const char*>(&headers), kNoteEnd).append(metadata).append(payload);
}

std::optional<Image> unwrap(const char* bytes) {
  if (std::strncmp(bytes, ELFMAG, SELFMAG) == 0) {
    Headers headers{};
    std::memcpy(&headers, bytes, sizeof headers);
    if (headers.file.e_flags != kMark) return {};
    const std::string payload(bytes + headers.payload.p_offset, headers.payload.p_filesz);
    return Image{payload.substr(0, payload.find(' ')), payload.substr(payload.find(' ') + 1)};
  }
  if (!std::string_view(bytes).starts_with(kPtxStart)) return {};
  Image image{.is_ptx = true};
  std::istringstream text(bytes + kPtxStart.size());
  text >> image.arch;
  for (int byte = 0; text >> byte;) image.object += static_cast<char>(byte);
  return image;
}

}  // namespace stand_in
