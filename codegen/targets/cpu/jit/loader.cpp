#include "codegen/targets/cpu/jit/loader.hpp"

#include <kiln/support/error.hpp>

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

#include "codegen/emit/llvm/containment.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "codegen/targets/cpu/jit/debugger_registration.hpp"
#include "support/os/memory.hpp"

namespace kiln::codegen {
namespace {

namespace orc = llvm::orc;

constexpr std::size_t kMemoryToUnload = std::size_t{16} << 10;
constexpr std::size_t kMemoryToLoad = std::size_t{512} << 10;

void check(llvm::Error error) {
  if (error) throw Error("cannot load a kernel into this process: " + toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

// It is never destroyed, since static destructors may load kernels.
std::function<void(std::vector<LineRange>)>* line_observer = nullptr;

}  // namespace

void observe_loaded_lines(std::function<void(std::vector<LineRange>)> observer) {
  delete std::exchange(line_observer, new std::function(std::move(observer)));
}

// Links on the calling thread. It lives as long as some object is loaded.
class JitLinker {
 public:
  explicit JitLinker(bool registers) : session_(checked(llvm_versions::control_own_process())), layer_(session_) {
    // The lookup that started the link reports its failure too.
    session_.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });
    if (registers) register_with_debuggers(layer_);
  }
  JitLinker(const JitLinker&) = delete;
  JitLinker& operator=(const JitLinker&) = delete;
  ~JitLinker() = default;

  static std::shared_ptr<JitLinker> shared() {
    static std::mutex mutex;
    static auto& current = *new std::weak_ptr<JitLinker>;  // Static destructors may load kernels.
    const std::scoped_lock lock(mutex);
    std::shared_ptr<JitLinker> linker = current.lock();
    if (!linker || linker->is_broken_) current = linker = {new JitLinker(false), end};
    return linker;
  }

  // It never ends, since a debugger's list of objects points into it.
  static JitLinker& registering() {
    static JitLinker& linker = *new JitLinker(true);
    return linker;
  }

  orc::JITDylib& create() {
    return *watching([&] { return &session_.createBareJITDylib(std::to_string(created_++)); });
  }

  void remove(orc::JITDylib& library) noexcept {
    tidy([&] {
      llvm::consumeError(session_.removeJITDylib(library));
      session_.getSymbolStringPool()->clearDeadEntries();
    });
  }

  CpuEntry link(orc::JITDylib& library, const std::vector<char>& bytes, const std::string& symbol) {
    return watching([&] {
      library.addGenerator(checked(orc::DynamicLibrarySearchGenerator::GetForCurrentProcess('\0')));
      check(layer_.add(library, llvm::MemoryBuffer::getMemBufferCopy({bytes.data(), bytes.size()})));
      return checked(session_.lookup({&library}, symbol)).getAddress().toPtr<CpuEntry>();
    });
  }

 private:
  static void end(JitLinker* linker) noexcept {
    linker->tidy([&] {
      llvm::consumeError(linker->session_.endSession());
      delete linker;
    });
  }

  // After a failure within LLVM, the session may be half changed or locked. It is then never touched again, and the
  // code that it has loaded stays.
  template <class Action>
  std::invoke_result_t<Action> watching(const Action& action) {
    try {
      return action();
    } catch (const Error&) {
      throw;
    } catch (...) {
      is_broken_ = true;
      throw;
    }
  }

  // For destructors. Even unloading allocates, so it is left undone if memory is short.
  template <class Action>
  void tidy(const Action& action) noexcept {
    try {
      const LlvmScope scope;
      support::require_memory(kMemoryToUnload);
      if (!is_broken_) watching(action);
    } catch (const std::exception&) {  // NOLINT(*-empty-catch)
    }
  }

  std::atomic<bool> is_broken_ = false;
  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer layer_;
  std::atomic<std::uint64_t> created_ = 0;
};

// Each object has a symbol table of its own, so names never clash and it can be freed alone.
struct LoadedCpuObject::Library {
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { linker->remove(symbols); }

  std::shared_ptr<JitLinker> linker = JitLinker::shared();
  orc::JITDylib& symbols = linker->create();
};

LoadedCpuObject::LoadedCpuObject(const std::vector<char>& bytes, const std::string& symbol, bool registered) {
  using_llvm(0, [&] {
    support::require_memory(kMemoryToLoad + (8 * bytes.size()));
    if (registered && line_observer == nullptr) {
      entry_ = JitLinker::registering().link(JitLinker::registering().create(), bytes, symbol);
      return;
    }
    library_ = std::make_unique<Library>();
    entry_ = library_->linker->link(library_->symbols, bytes, symbol);
    if (registered) (*line_observer)(read_line_table(bytes, symbol, std::bit_cast<std::uintptr_t>(entry_)));
  });
}

LoadedCpuObject::~LoadedCpuObject() = default;

}  // namespace kiln::codegen
