#include "runtime/devices/common/driver/images.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <utility>

#include "support/os/elf.hpp"

namespace kiln::runtime::driver {
namespace {

constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";
constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr u32 kAmdMetadataNote = 32;

std::string_view part(std::string_view image, u64 offset, u64 bytes) {
  if (offset > image.size() || bytes > image.size() - offset) {
    throw Error(fmt::format("the module is cut off or corrupt: it refers to {} bytes at offset {}, and has {}", bytes,
                            offset, image.size()));
  }
  return image.substr(offset, bytes);
}

template <class T>
T read(std::string_view image, u64 offset) {
  T value;
  part(image, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::vector<Elf64_Phdr> segments_of(std::string_view image) {
  const auto header = read<Elf64_Ehdr>(image, 0);
  std::vector<Elf64_Phdr> segments;
  segments.reserve(header.e_phnum);
  for (u64 index = 0; index < header.e_phnum; ++index)
    segments.push_back(read<Elf64_Phdr>(image, header.e_phoff + (index * header.e_phentsize)));
  return segments;
}

void check_elf(std::string_view image, u32 machine, std::string_view expected) {
  const auto header = read<Elf64_Ehdr>(image, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != machine) {
    throw Error(fmt::format("the module is an ELF file for another kind of machine, not {}", expected));
  }
  for (const Elf64_Phdr& segment : segments_of(image)) part(image, segment.p_offset, segment.p_filesz);
  for (u64 index = 0; index < header.e_shnum; ++index) {
    const auto section = read<Elf64_Shdr>(image, header.e_shoff + (index * header.e_shentsize));
    // Some of the vendors' own kinds of section take no room in the file.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOOS) part(image, section.sh_offset, section.sh_size);
  }
}

// An entry is such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", and a GPU such as "gfx90a:sramecc+:xnack-".
bool is_for(std::string_view entry, std::string_view gpu) {
  std::size_t colon = entry.find(':');
  bool fits = entry.substr(0, colon).ends_with(fmt::format("-{}", gpu.substr(0, gpu.find(':'))));
  while (colon != std::string_view::npos) {
    const std::size_t start = std::exchange(colon, entry.find(':', colon + 1));
    fits = fits && gpu.find(entry.substr(start, colon - start)) != std::string_view::npos;
  }
  return fits;
}

std::string_view unbundle(std::string_view bundle, std::string_view arch) {
  u64 at = kBundleMagic.size();
  const auto next = [&] { return read<u64>(bundle, std::exchange(at, at + sizeof(u64))); };
  for (u64 left = next(); left > 0; --left) {
    const u64 offset = next();
    const u64 bytes = next();
    const u64 name_bytes = next();
    if (is_for(part(bundle, std::exchange(at, at + name_bytes), name_bytes), arch)) return part(bundle, offset, bytes);
  }
  throw Error(fmt::format("the offload bundle has no code object for {}", arch));
}

}  // namespace

std::string checked_nvidia_image(std::string_view image) {
  if (image.starts_with(ELFMAG)) {
    check_elf(image, EM_CUDA, "a cubin");
  } else if (image.starts_with(kFatbinMagic)) {
    part(image, read<u16>(image, 6), read<u64>(image, 8));
  } else {
    if (image.starts_with("\xef\xbb\xbf")) image.remove_prefix(3);
    image = image.substr(0, image.find('\0'));
    if (image.find(".version") == std::string_view::npos)
      throw Error("the module is no cubin, no fatbin and no PTX in UTF-8");
  }
  return std::string(image);
}

std::string checked_amd_image(std::string_view image, std::string_view arch) {
  if (image.starts_with(kBundleMagic)) image = unbundle(image, arch);
  if (!image.starts_with(ELFMAG)) throw Error("the module is no code object, and no uncompressed offload bundle");
  check_elf(image, EM_AMDGPU, "a code object");
  return std::string(image);
}

std::string_view amd_metadata(std::string_view code_object) {
  const auto padded = [](u64 bytes) { return (bytes + 3) / 4 * 4; };
  for (const Elf64_Phdr& segment : segments_of(code_object)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view notes = part(code_object, segment.p_offset, segment.p_filesz);
    for (u64 at = 0; at < notes.size();) {
      const auto note = read<Elf64_Nhdr>(notes, at);
      const u64 contents = at + sizeof note + padded(note.n_namesz);
      if (note.n_type == kAmdMetadataNote) return part(notes, contents, note.n_descsz);
      at = contents + padded(note.n_descsz);
    }
  }
  throw Error("the code object has no metadata");
}

}  // namespace kiln::runtime::driver
