#include "tools/package/plan.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "package_templates.hpp"
#include "tools/package/quoting.hpp"
#include "tools/package/vendor_flags.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;
using package::Dependency;

enum class Language : std::uint8_t { none, c, cxx, objective_cxx, gpu, metal };

// A header, or any other file that is only listed, has none.
Language language_of(const fs::path& source) {
  static const std::map<fs::path, Language> languages{{".c", Language::c},
                                                      {".cc", Language::cxx},
                                                      {".cpp", Language::cxx},
                                                      {".cxx", Language::cxx},
                                                      {".c++", Language::cxx},
                                                      {".C", Language::cxx},
                                                      {".CPP", Language::cxx},
                                                      {".cu", Language::gpu},
                                                      {".hip", Language::gpu},
                                                      {".mm", Language::objective_cxx},
                                                      {".m", Language::objective_cxx},
                                                      {".metal", Language::metal}};
  const auto found = languages.find(source.extension());
  return found == languages.end() ? Language::none : found->second;
}

std::string hash_of(std::string_view text) { return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size())); }

bool has_source_in(const Component& component, Language language) {
  return std::ranges::count(component.src, language, language_of) > 0;
}

class Planner {
 public:
  Planner(const Package& package, const Environment& environment)
      : package_(&package), manifest_(&package.manifest), found_(&environment), backend_(environment.backend) {
    // Two checkouts or versions can be loaded side by side, and yet an edit leaves the name, and so the objects, alone.
    plan_.ops_name =
        fmt::format("_{}_{}_{:.7}", package.python_name(), to_string(backend_),
                    hash_of(fmt::format("{} {}", package.root.string(), manifest_->general.version.value_or(0))));
    plan_.folder = package.root / ".kiln-build" / to_string(backend_);
    plan_.obstacles = package.faulty_paths(backend_);
    append(plan_.obstacles, environment.missing);
  }

  Plan run() {
    const bool is_native = !package_->is_noarch();
    if (const fs::path module = package_->python_folder() / "__init__.py"; !exists(module)) {
      (is_native ? plan_.notes : plan_.obstacles)
          .push_back(fmt::format("{}: there is no {:?}{}", package_->place_of("general.name"),
                                 module.lexically_relative(package_->root).string(),
                                 is_native ? ", so the module has only `ops`" : ""));
    }
    if (manifest_->general.build_layout == package::BuildLayout::zip)
      plan_.notes.push_back(fmt::format("{}: kiln leaves the build's files unzipped, which `kernels` loads as well",
                                        package_->place_of("general.build-layout")));
    if (!is_native) return std::move(plan_);
    if (refuse_rust()) return std::move(plan_);
    if (is_torch()) plan_.generated["include/registration.h"] = templates::kRegistration;
    const std::vector<Component> components = package_->components(backend_);
    has_shaders_ = std::ranges::any_of(
        components, [](const Component& component) { return has_source_in(component, Language::metal); });
    std::size_t kernels = 0;
    for (const Component& component : components) {
      if (add(component) && component.kernel != nullptr) ++kernels;
    }
    if (kernels == 0 && components.size() > 1)
      plan_.obstacles.push_back(
          fmt::format("{}: no {} kernel is left to build", package_->place_of("kernel"), to_string(backend_)));
    // This is no obstacle, since the framework's own sources may hold all the code.
    if (components.size() == 1 && !manifest_->kernels.empty())
      plan_.notes.push_back(fmt::format("{}: no kernel is for {}, so a call of one would end the process",
                                        package_->place_of("kernel"), to_string(backend_)));
    if (has_shaders_) embed_shaders();
    link();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is_torch() const { return holds_alternative<package::Torch>(manifest_->framework); }
  [[nodiscard]] bool uses_torch(const Component& component) const {
    return is_torch() ||
           (component.kernel != nullptr && std::ranges::count(component.kernel->depends(), Dependency::torch) > 0);
  }
  [[nodiscard]] std::string shader_header() const {
    return plan_.folder / "include" / (plan_.ops_name + "_metallib.h");
  }

  // Gives whether the back end has a Rust kernel. A library that was linked without it would lack its functions.
  bool refuse_rust() {
    const std::size_t before = plan_.obstacles.size();
    for (const auto& [name, kernel] : manifest_->rust_kernels) {
      if (kernel.backend() == backend_)
        plan_.obstacles.push_back(fmt::format(
            "{}: [kernel.{}] is in Rust, which kiln does not build: use Hugging Face's kernel-builder for {}",
            package_->place_of(fmt::format("kernel.{}.language", name)), name, to_string(backend_)));
    }
    return plan_.obstacles.size() > before;
  }

  [[nodiscard]] Strings definitions() const {
    constexpr std::array kNames{"CPU", "CUDA", "METAL", "ROCM", "XPU"};
    const char* name = kNames.at(static_cast<std::size_t>(backend_));
    Strings flags{fmt::format("-D{}_KERNEL", name), "-DNDEBUG"};
    if (backend_ != Backend::cpu && backend_ != Backend::metal) flags.push_back(fmt::format("-DUSE_{}=1", name));
    if (backend_ == Backend::rocm) flags.emplace_back("-D__HIP_PLATFORM_AMD__");
    flags.push_back(fmt::format("-D{}_EXTENSION_NAME={}", is_torch() ? "TORCH" : "TVM_FFI", plan_.ops_name));
    if (is_torch()) flags.emplace_back("-DPy_LIMITED_API=0x03090000");
    if (is_torch() && !found_->has_cxx11_abi) flags.emplace_back("-D_GLIBCXX_USE_CXX11_ABI=0");
    if (const auto abi = stable_abi_of(*manifest_, backend_))
      flags.push_back(fmt::format("-DTORCH_TARGET_VERSION={:#x}", ((*abi)[0] << 56) | ((*abi)[1] << 48)));
    if (has_shaders_) {
      append(flags, {fmt::format("-DEMBEDDED_METALLIB_HEADER=\"{}_metallib.h\"", plan_.ops_name),
                     fmt::format("-DEMBEDDED_METALLIB_NAMESPACE={}_metal", plan_.ops_name)});
    }
    return flags;
  }

  Strings dependency_folders(const Component& component) {
    Strings folders;
    const std::vector<Dependency> depends =
        component.kernel != nullptr ? component.kernel->depends() : std::vector<Dependency>{};
    for (std::size_t index = 0; index < depends.size(); ++index) {
      const Dependency needed = depends[index];
      const std::string place = package_->place_of(fmt::format("{}.depends[{}]", component.key, index));
      const auto given = found_->dependencies.find(needed);
      if (needed == Dependency::torch) {
        if (!found_->torch && !is_torch())
          plan_.obstacles.push_back(fmt::format("{}: torch was not found by {}", place, found_->python));
      } else if (given == found_->dependencies.end()) {
        plan_.obstacles.push_back(
            fmt::format("{0}: {1} is needed: give its folder with --dependency {1}=FOLDER", place, to_string(needed)));
      } else {
        folders.push_back(given->second);
        for (const char* inner : {"include", "tools/util/include", "examples/common", "applications"}) {
          if (is_directory(given->second / inner)) folders.push_back(given->second / inner);
        }
      }
    }
    return folders;
  }

  [[nodiscard]] Strings includes(const Component& component, const Strings& dependencies, bool for_nvcc) const {
    Strings flags;
    const auto add_own = [&](const std::string& folder) { append(flags, folder_option("-I", folder, for_nvcc)); };
    // /usr/include must keep its place in the compiler's own order.
    const auto add_system = [&](const fs::path& folder) {
      if (folder != "/usr/include") append(flags, folder_option("-isystem", folder, for_nvcc));
    };
    for (const std::string& folder : component.include) add_own(package_->path_of(folder));
    for (const std::string& folder : dependencies) add_own(folder);
    if (is_torch() || has_shaders_) add_own(plan_.folder / "include");
    if (found_->torch && uses_torch(component)) {
      add_system(found_->torch->include);
      add_system(found_->torch->include / "torch/csrc/api/include");
      add_system(found_->python_include);
    }
    if (found_->tvm_ffi && !is_torch()) add_system(found_->tvm_ffi->include);
    if ((backend_ == Backend::cuda || backend_ == Backend::rocm) && !found_->toolkit.empty())
      add_system(found_->toolkit / "include");
    return flags;
  }

  // The compiler, and the flags that come before the package's own. Empty if the back end has none for the language.
  [[nodiscard]] Strings compiler_for(Language language) const {
    const std::string& vendor = found_->vendor_compiler;
    if (language == Language::metal)
      return backend_ == Backend::metal ? Strings{vendor, "-sdk", "macosx", "metal", "-std=metal4.0", "-O2"}
                                        : Strings{};
    if (language == Language::gpu && backend_ == Backend::cuda) {
      Strings command{vendor, "-x", "cu", "-std=c++20", "-O3", "-Xcompiler=-fPIC,-fvisibility=hidden"};
      // torch's own CMake package gives these, so its kernels count on them.
      if (is_torch()) append(command, {"--expt-relaxed-constexpr", "--expt-extended-lambda"});
      return command;
    }
    if (language == Language::gpu && backend_ != Backend::rocm) return {};
    if (language == Language::objective_cxx && backend_ != Backend::metal) return {};
    Strings command = language == Language::gpu  ? Strings{vendor, "-x", "hip"}
                      : backend_ == Backend::xpu ? Strings{vendor, "-fsycl"}
                                                 : found_->cxx;
    append(command, language == Language::c ? Strings{"-x", "c"} : Strings{"-std=c++20"});
    append(command, {"-O3", "-fPIC", "-fvisibility=hidden"});
    return command;
  }

  // Gives false if it is left out.
  bool add(const Component& component) {
    const VendorFlags vendor = component.kernel != nullptr || has_source_in(component, Language::gpu)
                                   ? vendor_flags(component.kernel, *found_)
                                   : VendorFlags{};
    if (!vendor.left_out.empty()) {
      plan_.notes.push_back(fmt::format("{}: [{}] is left out: {}",
                                        package_->place_of(component.key + '.' + vendor.key), component.key,
                                        vendor.left_out));
      return false;
    }
    plan_.archs.insert(vendor.archs.begin(), vendor.archs.end());
    plan_.links_torch |= uses_torch(component);
    const Strings dependencies = dependency_folders(component);
    links_openmp_ |= std::ranges::count(component.cxx_flags, "-fopenmp") > 0;
    for (std::size_t index = 0; index < component.src.size(); ++index) {
      const std::string source = package_->path_of(component.src[index]);
      const Language language = language_of(source);
      if (language == Language::none || !sources_.insert(source).second) continue;
      const std::string key = fmt::format("{}.src[{}]", component.key, index);
      Strings command = compiler_for(language);
      if (command.empty())
        package_->fail(key, fmt::format("{} has no compiler for {:?}", to_string(backend_), component.src[index]));
      append(command, definitions());
      append(command, includes(component, dependencies, language == Language::gpu && backend_ == Backend::cuda));
      if (language == Language::cxx || language == Language::objective_cxx) append(command, component.cxx_flags);
      if (language == Language::gpu || (language == Language::cxx && backend_ == Backend::xpu))
        append(command, vendor.flags);
      const std::string object =
          plan_.folder / fmt::format("{}.{}", hash_of(source), language == Language::metal ? "air" : "o");
      append(command, {"-MD", "-MF", object + ".d", "-c", source, "-o", object});
      check_command(command, language == Language::gpu, key);
      (language == Language::metal ? shaders_ : objects_).push_back(object);
      plan_.steps.push_back(
          {Step::Kind::compile, "Compiling " + component.src[index], std::move(command), {source}, object});
      if (has_shaders_ && language != Language::metal) plan_.steps.back().inputs.push_back(shader_header());
    }
    return true;
  }

  void check_command(const Strings& command, bool is_wrapper, const std::string& key) {
    if (const std::string fault = fault_in_command(command, is_wrapper); !fault.empty())
      plan_.obstacles.push_back(fmt::format("{}: {}", package_->place_of(key), fault));
  }

  void embed_shaders() {
    const std::string library = plan_.folder / "shaders.metallib";
    Strings command{found_->vendor_compiler, "-sdk", "macosx", "metallib", "-o", library};
    append(command, shaders_);
    plan_.steps.push_back({Step::Kind::other, "Linking the shaders", std::move(command), shaders_, library});
    plan_.generated["embed_metallib.py"] = templates::kEmbedMetallib;
    plan_.steps.push_back(
        {Step::Kind::other,
         "Embedding the shaders",
         {found_->python, plan_.folder / "embed_metallib.py", library, shader_header(), plan_.ops_name + "_metal"},
         {library},
         shader_header()});
  }

  void link() {
    const bool by_vendor = backend_ != Backend::cpu && backend_ != Backend::metal;
    const std::string library = plan_.folder / (plan_.ops_name + (is_torch()                   ? ".abi3.so"
                                                                  : backend_ == Backend::metal ? ".dylib"
                                                                                               : ".so"));
    Strings command = by_vendor ? Strings{found_->vendor_compiler} : found_->cxx;
    append(command, {"-shared", "-o", library});
    append(command, objects_);
    if (backend_ == Backend::xpu) command.emplace_back("-fsycl");
    if (backend_ == Backend::metal)
      append(command, {"-framework", "Metal", "-framework", "Foundation", "-undefined", "dynamic_lookup"});
    if (links_openmp_) command.emplace_back(backend_ == Backend::cuda ? "-Xcompiler=-fopenmp" : "-fopenmp");
    // Python has loaded the framework's libraries by the time that it loads this one, so no path to them is kept.
    const auto link_from = [&](const PythonPackage& framework, const Strings& libraries) {
      append(command, folder_option("-L", framework.folder / "lib", backend_ == Backend::cuda));
      append(command, libraries);
    };
    if (found_->torch && plan_.links_torch) {
      link_from(*found_->torch, {"-lc10", "-ltorch", "-ltorch_cpu"});
      if (by_vendor) link_torch_backend(command);
    }
    if (found_->tvm_ffi && !is_torch()) link_from(*found_->tvm_ffi, {"-ltvm_ffi"});
    command.emplace_back("-lpthread");
    if (plan_.obstacles.empty())
      check_command(command, backend_ == Backend::cuda || backend_ == Backend::rocm, "general.backends");
    if (objects_.empty())
      plan_.obstacles.push_back(fmt::format("{}: there is no source to compile for {}",
                                            package_->place_of("general.backends"), to_string(backend_)));
    plan_.steps.push_back(
        {Step::Kind::other, "Linking " + fs::path(library).filename().string(), std::move(command), objects_, library});
  }

  void link_torch_backend(Strings& command) {
    const std::string name = backend_ == Backend::rocm ? "hip" : std::string(to_string(backend_));
    append(command, {"-lc10_" + name, "-ltorch_" + name});
    if (!exists(found_->torch->folder / "lib" / fmt::format("libtorch_{}.so", name)))
      plan_.obstacles.push_back(
          fmt::format("the torch in {} was not built for {}", found_->torch->folder.string(), to_string(backend_)));
  }

  const Package* package_;
  const package::Manifest* manifest_;
  const Environment* found_;
  Backend backend_;
  Plan plan_;
  std::set<std::string> sources_;  // One that several kernels list is compiled for the first.
  Strings objects_;
  Strings shaders_;
  bool has_shaders_ = false;
  bool links_openmp_ = false;
};

}  // namespace

Plan make_plan(const Package& package, const Environment& environment) { return Planner(package, environment).run(); }

}  // namespace kiln::tools
