#include "codegen/targets/cpu/jit/line_table.hpp"

#include <kiln/support/error.hpp>

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/CommandLine.h>

namespace kiln::codegen {
namespace {

template <class T>
T readable(llvm::Expected<T> result) {
  if (!result) throw Error("LLVM cannot read the kernel's object: " + toString(result.takeError()));
  return std::move(*result);
}

llvm::object::SectionedAddress find_symbol(const llvm::object::ObjectFile& object, const std::string& name) {
  for (const llvm::object::SymbolRef& symbol : object.symbols()) {
    // The symbol of the source file has the same name.
    if (readable(symbol.getType()) == llvm::object::SymbolRef::ST_Function && readable(symbol.getName()) == name)
      return {readable(symbol.getAddress()), readable(symbol.getSection())->getIndex()};
  }
  throw Error("the kernel's object has no symbol " + name);
}

// Padding and copies between registers have no line. A few of them between two lines count for the second, which is
// often the head of a loop.
void fill_gaps(std::vector<LineRange>& ranges) {
  constexpr std::uintptr_t kLongestGap = 32;
  for (std::size_t index = 1; index + 1 < ranges.size(); ++index) {
    const LineRange& before = ranges[index - 1];
    const LineRange& after = ranges[index + 1];
    LineRange& gap = ranges[index];
    if (gap.line == 0 && gap.end - gap.start <= kLongestGap && before.line != 0)
      gap = {gap.start, gap.end, after.file, after.line};
  }
}

}  // namespace

void keep_lines_of_moved_code() {
  if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup("pick-merged-source-locations"))
    option->addOccurrence(0, option->ArgStr, "true");
}

// All of a kernel's functions are in one section, which the linker moves as a whole.
std::vector<LineRange> read_line_table(const std::vector<char>& object, const std::string& symbol,
                                       std::uintptr_t address) {
  const auto file = readable(llvm::object::ObjectFile::createObjectFile({{object.data(), object.size()}, "kernel"}));
  const llvm::object::SectionedAddress entry = find_symbol(*file, symbol);
  const std::uintptr_t section = address - entry.Address;
  const auto debug = llvm::DWARFContext::create(*file, llvm::DWARFContext::ProcessDebugRelocations::Process, nullptr,
                                                "", llvm::consumeError, llvm::consumeError);
  std::vector<LineRange> ranges;
  for (const auto& unit : debug->compile_units()) {
    const llvm::DWARFDebugLine::LineTable* table = debug->getLineTableForUnit(unit.get());
    for (std::size_t index = 0; table != nullptr && index + 1 < table->Rows.size(); ++index) {
      const llvm::DWARFDebugLine::Row& row = table->Rows[index];
      const std::uint64_t end = table->Rows[index + 1].Address.Address;
      if (row.EndSequence || row.Address.SectionIndex != entry.SectionIndex || row.Address.Address == end) continue;
      LineRange& range = ranges.emplace_back(section + row.Address.Address, section + end, "", row.Line);
      table->getFileNameByIndex(row.File, "", llvm::DILineInfoSpecifier::FileLineInfoKind::RawValue, range.file);
    }
  }
  fill_gaps(ranges);
  return ranges;
}

}  // namespace kiln::codegen
