#include "runtime/observe/saved_launch.hpp"

#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include <bit>

#include "ir/limits.hpp"
#include "ir/pipeline.hpp"
#include "runtime/cache/binary.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/observe/arguments.hpp"
#include "support/files.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kiln::runtime {
namespace {

constexpr u32 kVersion = 1;

// As in PNG, the magic bytes are chosen so that a transfer in text mode visibly corrupts them.
constexpr std::string_view kMagic = "\x89KREC\r\n\x1a";

struct Header {
  std::array<char, kMagic.size()> magic{};
  u64 version = kVersion;
  u64 bytes = 0;  // The size of the rest of the file.
  u64 checksum = 0;
};
static_assert(sizeof(Header) == 32 && sizeof(SavedLaunch::Argument) == 24 && sizeof(CubeCount) == 12 &&
              sizeof(std::size_t) == 8 && std::endian::native == std::endian::little);

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(&path) {}

  [[nodiscard]] std::string_view body_of(std::string_view file) const {
    if (!kMagic.starts_with(file.substr(0, kMagic.size())))
      refuse("this is not a recording; KILN_RECORD=DIR makes a program write them");
    Header header;
    if (file.size() < sizeof header) refuse(fmt::format("the recording is cut off after {} bytes", file.size()));
    unpack_part(file, header);
    if (header.version != kVersion)
      refuse(fmt::format("the recording has version {}, and this kiln reads version {}", header.version, kVersion));
    if (file.size() < header.bytes) {
      refuse(fmt::format("the recording is cut off after {} bytes, {} before its end", sizeof header + file.size(),
                         header.bytes - file.size()));
    }
    if (file.size() > header.bytes) refuse(fmt::format("{} bytes follow the recording", file.size() - header.bytes));
    if (XXH3_64bits(file.data(), file.size()) != header.checksum)
      refuse("the recording is damaged: its checksum does not match");
    return file;
  }

  [[nodiscard]] SavedLaunch read(std::string_view body) const {
    SavedLaunch saved;
    std::string kir;
    std::vector<u64> block_sizes;
    try {
      unpack_parts(body, kir, saved.device, saved.plane_dim, saved.cube_count, saved.arguments, block_sizes);
    } catch (const Error&) {
      refuse("the recording is malformed: a field reaches past its end");
    }
    for (const u64 size : block_sizes) {
      if (size > body.size()) refuse("the recording is malformed: a block reaches past its end");
      saved.blocks.push_back(body.substr(0, size));
      body.remove_prefix(size);
    }
    if (!body.empty()) refuse("the recording is malformed: its blocks end before it does");
    saved.function = std::make_shared<const ir::Function>(ir::prepare(ir::parse(kir, *path_)));
    check_arguments(saved);
    return saved;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const { throw Error(fmt::format("{}: {}", *path_, why)); }

  void check_arguments(const SavedLaunch& saved) const {
    const std::vector<const ir::Resource*> parameters = saved.parameters();
    const auto mismatch = [&](std::string_view why) {
      refuse(fmt::format("the arguments do not match kernel {:?}: {}", saved.function->name, why));
    };
    if (parameters.size() != saved.arguments.size())
      mismatch(
          fmt::format("it has {} parameters, and the recording has {}", parameters.size(), saved.arguments.size()));
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const ir::Type type = parameters[index]->type;
      const auto& [number, block, offset, value] = saved.arguments[index];
      const auto expect = [&](bool holds, std::string_view otherwise) {
        if (!holds) mismatch(fmt::format("parameter {}, of {}, {}", index + 1, to_string(type), otherwise));
      };
      if (parameters[index]->space != ir::Space::buffer) {
        expect(block == 0 && offset == 0 && value <= type.all_ones(), "is given a value of another type");
        continue;
      }
      expect(block < saved.blocks.size(), "lies in no block");
      const u64 room = saved.blocks[block].size();
      expect(offset <= room && value <= (room - offset) / type.scalar_bytes(), "reaches past its block");
      expect(offset % type.scalar_bytes() == 0, "is not aligned to an element");
      expect(value % type.lanes == 0, "ends within a line");
    }
  }

  const std::string* path_;
};

}  // namespace

SavedLaunch SavedLaunch::load(const std::filesystem::path& path) {
  return parse(support::read_file(path, kMaxBytes), path.string());
}

SavedLaunch SavedLaunch::parse(std::string bytes, const std::string& path) {
  const auto file = std::make_shared<const std::string>(std::move(bytes));
  const Reader reader(path);
  SavedLaunch saved = reader.read(reader.body_of(*file));
  saved.storage = file;
  return saved;
}

bool SavedLaunch::is_start(std::string_view bytes) { return bytes.starts_with(kMagic); }

std::string SavedLaunch::serialise() const {
  std::vector<u64> block_sizes;
  u64 total = 0;
  for (const std::string_view block : blocks) total += block_sizes.emplace_back(block.size());
  Header header;
  std::string file = pack_binary(header, ir::print(*function), device, plane_dim, cube_count, arguments, block_sizes);
  file.reserve(file.size() + total);
  for (const std::string_view block : blocks) file += block;
  kMagic.copy(header.magic.data(), kMagic.size());
  header.bytes = file.size() - sizeof header;
  header.checksum = XXH3_64bits(&file[sizeof header], header.bytes);
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

std::vector<const ir::Resource*> SavedLaunch::parameters() const {
  std::vector<const ir::Resource*> found;
  for (const ir::Resource& resource : function->resources) {
    if (resource.is_parameter()) found.push_back(&resource);
  }
  return found;
}

// The specialisation depends on the buffers' alignment and overlap, so each block gets a fake address far from the
// rest.
Specialisation SavedLaunch::specialisation() const {
  std::vector<Memory> places;
  for (u64 block = 0; block < blocks.size(); ++block)
    places.push_back({std::make_shared<Allocation>(nullptr, block * kMaxBytes)});
  Request request(function->name, options(), function->cube_dim, {});
  add_arguments(request, parameters(), arguments, places);
  return specialise(request);
}

}  // namespace kiln::runtime
