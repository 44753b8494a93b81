#include "codegen/targets/cpu/emit/long_code.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "codegen/targets/cpu/emit/fences.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Function;
using llvm::Instruction;
using llvm::Value;

// In LLVM's instructions.
constexpr unsigned kMaxWholeSize = 6'000;
constexpr unsigned kPieceSize = 2'000;
constexpr unsigned kMaxChain = 8;

constexpr std::uint32_t kDone = UINT32_MAX;
constexpr llvm::Align kFrameAlignment = llvm::Align::Constant<64>();

class Splitter {
 public:
  explicit Splitter(Function& function) : driver_(&function), b_(function.getContext()) {}

  void run() {
    BasicBlock& entry = driver_->getEntryBlock();
    for (Instruction& variable : llvm::make_early_inc_range(entry)) {
      if (llvm::isa<llvm::AllocaInst>(variable) && &variable != &entry.front())
        variable.moveBefore(entry, entry.begin());
    }
    BasicBlock* start = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    entry.getTerminator()->eraseFromParent();
    b_.SetInsertPoint(&entry);
    frame_ = b_.CreateAlloca(b_.getInt8Ty(), b_.getInt64(0), "frame");
    frame_->setAlignment(kFrameAlignment);
    b_.CreateBr(start);

    cut_long_blocks();
    deal_out_blocks();
    add_landings();
    move_blocks();
    entry.getTerminator()->eraseFromParent();
    write_driver(entry);
    for (Instruction& instruction : llvm::make_early_inc_range(entry)) {
      if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction); variable != nullptr && variable != frame_)
        place(*variable);
    }
    for (const Piece& piece : pieces_) pass_values(*piece.function);
    frame_->setOperand(0, b_.getInt64(frame_bytes_));
  }

 private:
  struct Piece {
    std::vector<BasicBlock*> blocks;
    Function* function = nullptr;
  };

  [[nodiscard]] auto body() const { return llvm::drop_begin(*driver_); }

  // It works from the end, so that each instruction moves only once.
  void cut_long_blocks() {
    for (BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(body()))) {
      for (std::size_t left = block->size(); left > kPieceSize; left -= kPieceSize / 2) {
        const auto cut = std::prev(block->end(), kPieceSize / 2);
        if (llvm::isa<llvm::PHINode>(*cut)) break;
        block->splitBasicBlock(cut);
      }
    }
  }

  // Blocks are in the order of the source, so a piece is a run of them.
  void deal_out_blocks() {
    const llvm::DominatorTree dominators(*driver_);
    const llvm::LoopInfo loops(dominators);
    llvm::DenseMap<const llvm::Loop*, std::size_t> sizes;
    for (const BasicBlock& block : body()) {
      const std::size_t size = block.size();
      for (const llvm::Loop* loop = loops.getLoopFor(&block); loop != nullptr; loop = loop->getParentLoop())
        sizes[loop] += size;
    }

    std::size_t filled = kPieceSize;
    for (BasicBlock& block : body()) {
      if (piece_of_.contains(&block)) continue;
      const llvm::Loop* whole = nullptr;
      for (const llvm::Loop* loop = loops.getLoopFor(&block); loop != nullptr && sizes[loop] <= kMaxWholeSize;
           loop = loop->getParentLoop())
        whole = loop;
      const std::size_t size = whole != nullptr ? sizes[whole] : block.size();
      if (filled + size > kPieceSize) {
        pieces_.emplace_back();
        filled = 0;
      }
      filled += size;
      BasicBlock* const own = &block;
      for (BasicBlock* member : whole != nullptr ? whole->getBlocks() : llvm::ArrayRef(own))
        add_to_piece(member, pieces_.size() - 1);
    }
  }

  void add_to_piece(BasicBlock* block, std::size_t piece) {
    piece_of_[block] = piece;
    pieces_[piece].blocks.push_back(block);
  }

  // Other pieces enter a block through a landing. Its phis go to memory, and a loop's own stay in registers.
  void add_landings() {
    for (BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(body()))) {
      const std::size_t piece = piece_of_[block];
      llvm::SmallSetVector<BasicBlock*, 4> outside;
      for (BasicBlock* from : predecessors(block)) {
        if (from->isEntryBlock() || piece_of_[from] != piece) outside.insert(from);
      }
      if (outside.empty()) continue;
      BasicBlock* landing = llvm::SplitBlockPredecessors(block, outside.getArrayRef(), ".landing");
      add_to_piece(landing, piece);
      entry_of_.try_emplace(landing, entry_of_.size());
      for (llvm::PHINode& phi : llvm::make_early_inc_range(landing->phis())) demote(phi);
    }
  }

  void demote(llvm::PHINode& phi) {
    const std::uint64_t slot = add_slot(phi.getType());
    for (unsigned index = 0; index < phi.getNumIncomingValues(); ++index) {
      b_.SetInsertPoint(phi.getIncomingBlock(index)->getTerminator());
      store(phi.getIncomingValue(index), slot);
    }
    b_.SetInsertPoint(phi.getParent()->getTerminator());
    phi.replaceAllUsesWith(load(phi.getType(), slot));
    phi.eraseFromParent();
  }

  void move_blocks() {
    auto* type = llvm::FunctionType::get(b_.getInt32Ty(), {b_.getPtrTy(), b_.getInt32Ty()}, false);
    for (Piece& piece : pieces_) {
      piece.function =
          Function::Create(type, Function::InternalLinkage, driver_->getName() + ".piece", driver_->getParent());
      Function& function = *piece.function;
      function.addFnAttrs(llvm::AttrBuilder(b_.getContext(), driver_->getAttributes().getFnAttrs()));
      function.addParamAttr(0, llvm::Attribute::NoAlias);
      b_.SetCurrentDebugLocation({});
      b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "entry", &function));
      llvm::SwitchInst* enter = b_.CreateSwitch(function.getArg(1), returning(kDone, function));
      for (BasicBlock* block : piece.blocks) {
        function.splice(function.end(), driver_, block->getIterator());
        if (const auto found = entry_of_.find(block); found != entry_of_.end())
          enter->addCase(b_.getInt32(found->second), block);
      }
      frame_in_[&function] = function.getArg(0);
    }
    for (const Piece& piece : pieces_) {
      for (BasicBlock* block : piece.blocks) redirect_exits(*block);
      adopt_debug_lines(*piece.function);
    }
  }

  BasicBlock* returning(std::uint32_t entry, Function& function) {
    BasicBlock*& block = exits_[{&function, entry}];
    if (block == nullptr) {
      block = BasicBlock::Create(b_.getContext(), "leave", &function);
      llvm::IRBuilder<>(block).CreateRet(b_.getInt32(entry));
    }
    return block;
  }

  void redirect_exits(BasicBlock& block) {
    Instruction* jump = block.getTerminator();
    if (llvm::isa<llvm::ReturnInst>(jump)) {
      llvm::ReplaceInstWithInst(jump, llvm::ReturnInst::Create(b_.getContext(), b_.getInt32(kDone)));
      return;
    }
    for (unsigned index = 0; index < jump->getNumSuccessors(); ++index) {
      if (BasicBlock* target = jump->getSuccessor(index); target->getParent() != block.getParent())
        jump->setSuccessor(index, returning(entry_of_.at(target), *block.getParent()));
    }
  }

  void adopt_debug_lines(Function& piece) const {
    if (driver_->getSubprogram() == nullptr) return;
    llvm::DISubprogram* own = llvm::MDNode::replaceWithDistinct(driver_->getSubprogram()->clone());
    piece.setSubprogram(own);
    llvm::DenseMap<const llvm::MDNode*, llvm::MDNode*> moved;
    for (Instruction& instruction : llvm::instructions(piece)) {
      if (const llvm::DebugLoc& line = instruction.getDebugLoc())
        instruction.setDebugLoc(llvm::DebugLoc::replaceInlinedAtSubprogram(line, *own, piece.getContext(), moved));
    }
  }

  void write_driver(BasicBlock& entry) {
    BasicBlock* head = BasicBlock::Create(b_.getContext(), "next", driver_);
    BasicBlock* done = BasicBlock::Create(b_.getContext(), "done", driver_);
    b_.SetInsertPoint(&entry);
    if (llvm::DISubprogram* scope = driver_->getSubprogram())
      b_.SetCurrentDebugLocation(llvm::DILocation::get(b_.getContext(), 0, 0, scope));
    b_.CreateBr(head);
    b_.SetInsertPoint(done);
    b_.CreateRetVoid();
    b_.SetInsertPoint(head);
    llvm::PHINode* next = b_.CreatePHI(b_.getInt32Ty(), 0);
    next->addIncoming(b_.getInt32(0), &entry);
    llvm::SwitchInst* choice = b_.CreateSwitch(next, done);
    for (const Piece& piece : pieces_) {
      b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "call", driver_));
      next->addIncoming(b_.CreateCall(piece.function, {frame_, next}), b_.GetInsertBlock());
      b_.CreateBr(head);
      for (BasicBlock* block : piece.blocks) {
        if (const auto found = entry_of_.find(block); found != entry_of_.end())
          choice->addCase(b_.getInt32(found->second), b_.GetInsertBlock());
      }
    }
  }

  // A variable that never carries a value into a piece is each piece's own, and so can become registers there.
  void place(llvm::AllocaInst& variable) {
    const bool is_in_frame = crosses(variable);
    const std::uint64_t slot = is_in_frame ? add_slot(variable.getAllocatedType()) : 0;
    llvm::SmallDenseMap<Function*, Value*> homes;
    for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
      Function* piece = llvm::cast<Instruction>(use.getUser())->getFunction();
      Value*& home = homes[piece];
      if (home == nullptr) {
        b_.SetInsertPoint(piece->getEntryBlock().begin());
        home = is_in_frame ? address_of(slot) : b_.CreateAlloca(variable.getAllocatedType());
      }
      use.set(home);
    }
    variable.eraseFromParent();
  }

  // Whether a load can be reached from the start of its piece with no store on the way.
  static bool crosses(const llvm::AllocaInst& variable) {
    llvm::SmallDenseMap<const BasicBlock*, const Instruction*> firsts;
    llvm::SmallPtrSet<const BasicBlock*, 8> seen;  // A search ends at a block that stores.
    for (const llvm::User* user : variable.users()) {
      if (llvm::getLoadStorePointerOperand(user) != &variable) return true;
      const auto* access = llvm::cast<Instruction>(user);
      const Instruction*& first = firsts[access->getParent()];
      if (first == nullptr || access->comesBefore(first)) first = access;
      if (llvm::isa<llvm::StoreInst>(access)) seen.insert(access->getParent());
    }
    llvm::SmallVector<const BasicBlock*> open;
    for (const auto& [block, first] : firsts) {
      if (llvm::isa<llvm::LoadInst>(first)) open.push_back(block);
    }
    while (!open.empty()) {
      const BasicBlock* block = open.pop_back_val();
      if (block->isEntryBlock()) return true;
      for (const BasicBlock* before : predecessors(block)) {
        if (seen.insert(before).second) open.push_back(before);
      }
    }
    return false;
  }

  // A value goes through the frame if it is made in another piece, or in an earlier call of this one.
  void pass_values(Function& piece) {
    const llvm::DominatorTree dominators(piece);
    std::vector<llvm::Use*> crossing;
    for (Instruction& user : llvm::instructions(piece)) {
      for (llvm::Use& use : user.operands()) {
        const auto* made = llvm::dyn_cast<Instruction>(use);
        const auto* argument = llvm::dyn_cast<llvm::Argument>(use);
        if (use == frame_) {
          use.set(piece.getArg(0));
        } else if (made != nullptr ? made->getFunction() != &piece || !dominators.dominates(made, use)
                                   : argument != nullptr && argument->getParent() != &piece) {
          crossing.push_back(&use);
        }
      }
    }
    for (llvm::Use* use : crossing) {
      const std::uint64_t slot = slot_of(*use);
      auto* phi = llvm::dyn_cast<llvm::PHINode>(use->getUser());
      b_.SetInsertPoint(phi != nullptr ? phi->getIncomingBlock(*use)->getTerminator()
                                       : llvm::cast<Instruction>(use->getUser()));
      Value* loaded = load(use->get()->getType(), slot);
      if (phi == nullptr) {
        use->set(loaded);
      } else {
        phi->setIncomingValueForBlock(phi->getIncomingBlock(*use), loaded);
      }
    }
  }

  // The value is stored as soon as it is made.
  std::uint64_t slot_of(Value* value) {
    const auto [known, is_new] = slots_.try_emplace(value);
    if (!is_new) return known->second;
    known->second = add_slot(value->getType());
    auto* made = llvm::dyn_cast<Instruction>(value);
    if (made == nullptr) {
      b_.SetInsertPoint(driver_->getEntryBlock().getTerminator());
    } else {
      b_.SetInsertPoint(llvm::isa<llvm::PHINode>(made) ? made->getParent()->getFirstNonPHIIt()
                                                       : std::next(made->getIterator()));
    }
    store(value, known->second);
    return known->second;
  }

  [[nodiscard]] llvm::Align alignment_of(llvm::Type* type) const {
    return std::min(driver_->getDataLayout().getPrefTypeAlign(type), kFrameAlignment);
  }

  std::uint64_t add_slot(llvm::Type* type) {
    const std::uint64_t offset = llvm::alignTo(frame_bytes_, alignment_of(type));
    frame_bytes_ = offset + driver_->getDataLayout().getTypeStoreSize(type);
    return offset;
  }

  Value* address_of(std::uint64_t slot) {
    Value* own = frame_in_.lookup(b_.GetInsertBlock()->getParent());
    return b_.CreatePtrAdd(own != nullptr ? own : frame_, b_.getInt64(slot));
  }

  void store(Value* value, std::uint64_t slot) {
    b_.CreateAlignedStore(value, address_of(slot), alignment_of(value->getType()));
  }
  Value* load(llvm::Type* type, std::uint64_t slot) {
    return b_.CreateAlignedLoad(type, address_of(slot), alignment_of(type));
  }

  Function* driver_;
  llvm::IRBuilder<> b_;
  llvm::AllocaInst* frame_ = nullptr;
  std::uint64_t frame_bytes_ = 0;
  std::vector<Piece> pieces_;
  llvm::DenseMap<const BasicBlock*, std::size_t> piece_of_;
  llvm::DenseMap<const BasicBlock*, std::uint32_t> entry_of_;  // Of each landing. The function starts at 0.
  llvm::DenseMap<std::pair<const Function*, std::uint64_t>, BasicBlock*> exits_;
  llvm::DenseMap<const Function*, Value*> frame_in_;
  llvm::DenseMap<const Value*, std::uint64_t> slots_;
};

}  // namespace

void split_long_functions(llvm::Module& module) {
  for (Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    if (function->getInstructionCount() > kMaxWholeSize) Splitter(*function).run();
  }
}

void cut_long_chains(llvm::Module& module) {
  for (Function& function : module) {
    for (BasicBlock& block : function) {
      Fences fences;
      llvm::DenseMap<const Value*, unsigned> lengths;
      for (Instruction& link : block) {
        if (!llvm::isa<llvm::BinaryOperator>(link) || !link.getType()->isIntOrIntVectorTy()) continue;
        unsigned longest = 0;
        for (llvm::Use& operand : link.operands()) {
          if (lengths.lookup(operand) == kMaxChain) fences.add(operand);
          longest = std::max(longest, lengths.lookup(operand));
        }
        lengths[&link] = longest + 1;
      }
    }
  }
}

}  // namespace kiln::codegen::cpu
