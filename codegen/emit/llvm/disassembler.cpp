#include "codegen/emit/llvm/disassembler.hpp"

#include <fmt/format.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/TargetSelect.h>

#include <map>
#include <mutex>

#include "codegen/emit/llvm/versions.hpp"
#include "codegen/explain/file_names.hpp"

namespace kiln::codegen {
namespace {

template <class T>
T checked(llvm::Expected<T> result) {
  if (!result) throw Error("LLVM cannot read the code object: " + toString(result.takeError()));
  return std::move(*result);
}

struct Instruction {
  std::uint64_t address;
  std::string text;
  std::optional<std::uint64_t> target;  // Of a branch.
};

class Decoder {
 public:
  explicit Decoder(const MachineName& machine)
      : triple_(machine.triple),
        target_(&find_llvm_target(machine.triple)),
        registers_(target_->createMCRegInfo(llvm_versions::AnyTriple(triple_).for_target())),
        syntax_(target_->createMCAsmInfo(*registers_, llvm_versions::AnyTriple(triple_).for_target(), {})),
        processor_(target_->createMCSubtargetInfo(llvm_versions::AnyTriple(triple_).for_target(), machine.cpu,
                                                  machine.features)),
        instructions_(target_->createMCInstrInfo()),
        context_(triple_, syntax_.get(), registers_.get(), processor_.get()),
        disassembler_(target_->createMCDisassembler(*processor_, context_)),
        analysis_(target_->createMCInstrAnalysis(instructions_.get())),
        printer_(target_->createMCInstPrinter(triple_, 0, *syntax_, *instructions_, *registers_)) {}

  [[nodiscard]] std::vector<Instruction> decode(llvm::ArrayRef<std::uint8_t> bytes, std::uint64_t address) const {
    std::vector<Instruction> decoded;
    for (std::uint64_t size = 0; !bytes.empty(); bytes = bytes.drop_front(size), address += size) {
      Instruction& next = decoded.emplace_back(address, "\t(unknown)");
      llvm::MCInst instruction;
      if (disassembler_->getInstruction(instruction, size, bytes, address, llvm::nulls()) !=
          llvm::MCDisassembler::Fail) {
        next.text.clear();
        llvm::raw_string_ostream stream(next.text);
        printer_->printInst(&instruction, address, "", *processor_, stream);
        if (std::uint64_t target = 0; analysis_->evaluateBranch(instruction, address, size, target))
          next.target = target;
      }
      size = std::clamp<std::uint64_t>(size, 1, bytes.size());
    }
    return decoded;
  }

 private:
  llvm::Triple triple_;
  const llvm::Target* target_;
  std::unique_ptr<llvm::MCRegisterInfo> registers_;
  std::unique_ptr<llvm::MCAsmInfo> syntax_;
  std::unique_ptr<llvm::MCSubtargetInfo> processor_;
  std::unique_ptr<llvm::MCInstrInfo> instructions_;
  llvm::MCContext context_;
  std::unique_ptr<llvm::MCDisassembler> disassembler_;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis_;
  std::unique_ptr<llvm::MCInstPrinter> printer_;
};

// The innermost of the inlined calls that is the kernel's own.
ir::Location origin_of(llvm::DWARFContext& debug, llvm::object::SectionedAddress address) {
  const llvm::DIInliningInfo calls = debug.getInliningInfoForAddress(
      address, {llvm::DILineInfoSpecifier::FileLineInfoKind::RawValue, llvm::DINameKind::None});
  for (std::uint32_t depth = 0; depth < calls.getNumberOfFrames(); ++depth) {
    const llvm::DILineInfo& call = calls.getFrame(depth);
    if (const auto file = plain_file_in(call.FileName)) return {*file, call.Line};
  }
  return {};
}

}  // namespace

ir::Listing disassemble(std::string_view file, const MachineName& machine) {
  static std::once_flag started;
  std::call_once(started, llvm::InitializeAllDisassemblers);
  const Decoder decoder(machine);
  const auto object = checked(llvm::object::ObjectFile::createELFObjectFile({file, "code object"}));
  const auto debug = llvm::DWARFContext::create(*object, llvm::DWARFContext::ProcessDebugRelocations::Process, nullptr,
                                                "", llvm::consumeError, llvm::consumeError);
  ir::Listing listing;
  const auto add = [&](std::string_view line, ir::Location origin) {
    listing.text.append(line).push_back('\n');
    listing.origins.push_back(origin);
  };
  std::map<std::uint64_t, std::size_t> labels;
  for (const llvm::object::ELFSymbolRef symbol : object->symbols()) {
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || symbol.getSize() == 0) continue;
    const llvm::object::SectionRef section = *checked(symbol.getSection());
    const std::uint64_t start = checked(symbol.getAddress());
    const llvm::StringRef bytes = checked(section.getContents()).substr(start - section.getAddress(), symbol.getSize());
    std::vector<Instruction> code = decoder.decode(llvm::arrayRefFromStringRef(bytes), start);
    for (Instruction& branch : code) {
      if (!branch.target) continue;
      const std::size_t label = labels.emplace(*branch.target, labels.size()).first->second;
      branch.text = fmt::format("{} .L{}", branch.text.substr(0, branch.text.rfind(' ')), label);
    }
    add(checked(symbol.getName()).str() + ":", {});
    for (const Instruction& instruction : code) {
      if (labels.contains(instruction.address)) add(fmt::format(".L{}:", labels[instruction.address]), {});
      add(instruction.text, origin_of(*debug, {instruction.address, section.getIndex()}));
    }
  }
  return listing;
}

}  // namespace kiln::codegen
