#include "package/plan.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "package_templates.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;
using package::Capability;
using package::Dependency;
using package::Version;

enum class Language : std::uint8_t { none, c, cxx, objective_cxx, gpu, metal };

// A header, or any other file that is only listed, has none.
Language language_of(const fs::path& source) {
  static const std::map<fs::path, Language> languages{{".c", Language::c},
                                                      {".cc", Language::cxx},
                                                      {".cpp", Language::cxx},
                                                      {".cxx", Language::cxx},
                                                      {".cu", Language::gpu},
                                                      {".hip", Language::gpu},
                                                      {".mm", Language::objective_cxx},
                                                      {".m", Language::objective_cxx},
                                                      {".metal", Language::metal}};
  const auto found = languages.find(source.extension());
  return found == languages.end() ? Language::none : found->second;
}

void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

std::string short_hash(std::string_view text) {
  return fmt::format("{:07x}", XXH3_64bits(text.data(), text.size()) >> 36);
}

// nvcc and hipcc hand their arguments to a shell: most between double quotes, and those of -Xcompiler as they are.
bool is_safe_for_wrapper(std::string_view argument) {
  const bool is_quoted = argument.starts_with("-D") || argument.starts_with("-I") || argument.starts_with('/');
  return argument.find_first_of(is_quoted ? "$`" : "$`;&|<>") == std::string_view::npos;
}

class Planner {
 public:
  Planner(const Package& package, const Environment& environment, const Strings& archs)
      : package_(&package),
        manifest_(&package.manifest),
        found_(&environment),
        backend_(environment.backend),
        archs_(&archs) {
    // Two checkouts or versions can be loaded side by side, and yet an edit leaves the name, and so the objects, alone.
    plan_.ops_name =
        fmt::format("_{}_{}_{}", package.python_name(), to_string(backend_),
                    short_hash(fmt::format("{} {}", package.root.string(), manifest_->general.version.value_or(0))));
    plan_.folder = package.root / ".kiln-build" / to_string(backend_);
    plan_.obstacles = environment.missing;
  }

  Plan run() {
    if (holds_alternative<package::TorchNoarch>(manifest_->framework)) return std::move(plan_);
    check_versions();
    if (is_torch()) plan_.generated["include/registration.h"] = templates::kRegistration;
    std::size_t kernels = 0;
    const std::vector<Component> components = package_->components(backend_);
    has_shaders_ = std::ranges::any_of(components, [](const Component& component) {
      return std::ranges::count(component.src, Language::metal, language_of) > 0;
    });
    for (const Component& component : components) {
      if (add(component) && component.kernel != nullptr) ++kernels;
    }
    if (kernels == 0 && !plan_.notes.empty())
      plan_.obstacles.push_back(
          fmt::format("{}: no {} kernel is left to build", package_->place_of("kernel"), to_string(backend_)));
    if (has_shaders_) embed_shaders();
    link();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is_torch() const { return holds_alternative<package::Torch>(manifest_->framework); }
  [[nodiscard]] std::string in_package(const std::string& path) const {
    const fs::path normal = (package_->root / path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
  }
  [[nodiscard]] std::string shader_header() const {
    return plan_.folder / "include" / (plan_.ops_name + "_metallib.h");
  }

  // A greatest version of 2.12 admits 2.12.1.
  void check_range(std::string_view what, const Version& found, const std::string& table,
                   const std::optional<Version>& least, const std::optional<Version>& most) const {
    if (least && found < *least)
      package_->fail(table + ".minver",
                     fmt::format("the package needs {} {} or later, not {}", what, least->text(), found.text()));
    if (!most) return;
    for (std::ptrdiff_t part = 0; part <= std::ranges::count(most->text(), '.') && found[part] >= (*most)[part];
         ++part) {
      if (found[part] > (*most)[part])
        package_->fail(table + ".maxver",
                       fmt::format("the package needs {} {} or earlier, not {}", what, most->text(), found.text()));
    }
  }

  void check_versions() const {
    if (const auto& cuda = manifest_->general.cuda; cuda && backend_ == Backend::cuda)
      check_range("CUDA", found_->toolkit_version, "general.cuda", cuda->minver, cuda->maxver);
    const auto* torch = get_if<package::Torch>(&manifest_->framework);
    if (torch == nullptr || !found_->torch) return;
    const Version& version = found_->torch->version;
    check_range("torch", version, "torch", torch->minver, torch->maxver);
    if (const auto abi = stable_abi_of(*manifest_, backend_); abi && version < *abi)
      package_->fail("torch.stable-abi", fmt::format("the stable ABI of {} needs that torch or a later one, not {}",
                                                     abi->text(), version.text()));
  }

  std::nullopt_t leave_out(const Component& component, const std::string& key, std::string_view why) {
    plan_.notes.push_back(
        fmt::format("{}: [{}] is left out: {}", package_->place_of(component.key + key), component.key, why));
    return std::nullopt;
  }

  std::optional<Strings> cuda_flags(const Component& component, const package::Cuda& kernel) {
    const Version& version = found_->toolkit_version;
    if (kernel.cuda_minver && version < *kernel.cuda_minver)
      return leave_out(component, ".cuda-minver",
                       fmt::format("it needs CUDA {}, and this is {}", kernel.cuda_minver->text(), version.text()));
    std::vector<Capability> built = package::detail::default_capabilities(version);
    if (!archs_->empty()) built.clear();
    for (const std::string& arch : *archs_) built.push_back(Capability::parse(arch));
    if (kernel.cuda_capabilities && !kernel.cuda_capabilities->empty())
      built = package::detail::choose_capabilities(*kernel.cuda_capabilities, built);
    if (built.empty()) return leave_out(component, ".cuda-capabilities", "the toolkit builds none of its capabilities");
    Strings flags;
    for (const Capability& capability : built) {
      std::string number = fmt::format("{}{}", capability.major, capability.minor);
      if (capability.suffix != '\0') number += capability.suffix;
      append(flags, {"-gencode", fmt::format("arch=compute_{0},code=sm_{0}", number)});
      if (capability.has_ptx) append(flags, {"-gencode", fmt::format("arch=compute_{0},code=compute_{0}", number)});
      plan_.archs.insert(to_string(capability));
    }
    append(flags, kernel.cuda_flags.value_or(Strings{}));
    return flags;
  }

  std::optional<Strings> rocm_flags(const Component& component, const package::Rocm& kernel) {
    const Strings& known = archs_->empty() ? package::detail::default_rocm_archs() : *archs_;
    Strings flags;
    for (const std::string& arch : kernel.rocm_archs && !kernel.rocm_archs->empty() ? *kernel.rocm_archs : known) {
      if (std::ranges::count(known, arch) == 0) continue;
      flags.push_back("--offload-arch=" + arch);
      plan_.archs.insert(arch);
    }
    if (flags.empty()) return leave_out(component, ".rocm-archs", "the toolkit builds none of its architectures");
    append(flags, kernel.hip_flags.value_or(Strings{}));
    return flags;
  }

  // For the vendor's compiler. Nothing if the kernel is left out.
  std::optional<Strings> vendor_flags(const Component& component) {
    const bool has_gpu_source = std::ranges::count(component.src, Language::gpu, language_of) > 0;
    const package::Kernel* kernel = component.kernel;
    if (kernel == nullptr && !has_gpu_source) return Strings{};
    if (backend_ == Backend::cuda)
      return cuda_flags(component, kernel != nullptr ? get<package::Cuda>(*kernel) : package::Cuda{});
    if (backend_ == Backend::rocm)
      return rocm_flags(component, kernel != nullptr ? get<package::Rocm>(*kernel) : package::Rocm{});
    const auto* xpu = get_if<package::Xpu>(kernel);
    return xpu != nullptr ? xpu->sycl_flags.value_or(Strings{}) : Strings{};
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
        uses_torch_ = true;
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

  Strings includes(const Component& component) {
    Strings flags;
    for (const std::string& folder : component.include) flags.push_back("-I" + in_package(folder));
    for (const std::string& folder : dependency_folders(component)) flags.push_back("-I" + folder);
    if (is_torch() || has_shaders_) flags.push_back("-I" + (plan_.folder / "include").string());
    // /usr/include must keep its place in the compiler's own order.
    const auto add_system = [&](const fs::path& folder) {
      if (folder != "/usr/include") append(flags, {"-isystem", folder});
    };
    if (found_->torch && (is_torch() || uses_torch_)) {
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
    if (language == Language::gpu && backend_ == Backend::cuda)
      return {vendor, "-x", "cu", "-std=c++20", "-O3", "-Xcompiler=-fPIC,-fvisibility=hidden"};
    if (language == Language::gpu && backend_ != Backend::rocm) return {};
    if (language == Language::objective_cxx && backend_ != Backend::metal) return {};
    Strings command = language == Language::gpu  ? Strings{vendor, "-x", "hip"}
                      : backend_ == Backend::xpu ? Strings{vendor, "-fsycl"}
                                                 : found_->cxx;
    append(command, language == Language::c ? Strings{"-x", "c"} : Strings{"-std=c++20"});
    append(command, {"-O3", "-fPIC", "-fvisibility=hidden"});
    return command;
  }

  bool add(const Component& component) {
    const std::optional<Strings> for_vendor = vendor_flags(component);
    if (!for_vendor) return false;
    Strings common = definitions();
    append(common, includes(component));
    links_openmp_ |= std::ranges::count(component.cxx_flags, "-fopenmp") > 0;
    for (std::size_t index = 0; index < component.src.size(); ++index) {
      const std::string source = in_package(component.src[index]);
      const Language language = language_of(source);
      if (language == Language::none || !sources_.insert(source).second) continue;
      const std::string key = fmt::format("{}.src[{}]", component.key, index);
      Strings command = compiler_for(language);
      if (command.empty())
        package_->fail(key, fmt::format("{} has no compiler for {:?}", to_string(backend_), component.src[index]));
      append(command, common);
      if (language == Language::cxx || language == Language::objective_cxx) append(command, component.cxx_flags);
      if (language == Language::gpu || (language == Language::cxx && backend_ == Backend::xpu))
        append(command, *for_vendor);
      const std::string object =
          plan_.folder / fmt::format("{}.{}", short_hash(source), language == Language::metal ? "air" : "o");
      append(command, {"-MD", "-MF", object + ".d", "-c", source, "-o", object});
      check_arguments(command, language == Language::gpu, key);
      (language == Language::metal ? shaders_ : objects_).push_back(object);
      plan_.steps.push_back(
          {Step::Kind::compile, "Compiling " + component.src[index], std::move(command), {source}, object});
      if (has_shaders_ && language != Language::metal) plan_.steps.back().inputs.push_back(shader_header());
    }
    return true;
  }

  void check_arguments(const Strings& command, bool is_wrapper, const std::string& key) {
    for (const std::string& argument : std::span(command).subspan(1)) {
      const bool has_line_end = argument.find_first_of("\r\n") != std::string::npos;
      if (!has_line_end && (!is_wrapper || is_safe_for_wrapper(argument))) continue;
      plan_.obstacles.push_back(
          fmt::format("{}: {:?} cannot reach the compiler as it is: {}", package_->place_of(key), argument,
                      has_line_end ? "it has a line end" : command[0] + " would give it to a shell"));
      return;
    }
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
    if (found_->torch && (is_torch() || uses_torch_)) {
      append(command, {"-L" + (found_->torch->folder / "lib").string(), "-lc10", "-ltorch", "-ltorch_cpu"});
      if (by_vendor) link_torch_backend(command);
    }
    if (found_->tvm_ffi && !is_torch())
      append(command, {"-L" + (found_->tvm_ffi->folder / "lib").string(), "-ltvm_ffi"});
    command.emplace_back("-lpthread");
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
  const Strings* archs_;
  Plan plan_;
  std::set<std::string> sources_;  // One that several kernels list is compiled for the first.
  Strings objects_;
  Strings shaders_;
  bool has_shaders_ = false;
  bool uses_torch_ = false;
  bool links_openmp_ = false;
};

}  // namespace

std::optional<Version> stable_abi_of(const package::Manifest& manifest, Backend backend) {
  const auto* torch = get_if<package::Torch>(&manifest.framework);
  if (torch == nullptr || !torch->stable_abi) return {};
  if (const auto* for_all = get_if<Version>(&*torch->stable_abi)) return *for_all;
  const auto& versions = get<1>(*torch->stable_abi);
  return versions.contains(backend) ? std::optional(versions.at(backend)) : std::nullopt;
}

Plan make_plan(const Package& package, const Environment& environment, const Strings& archs) {
  return Planner(package, environment, archs).run();
}

}  // namespace kiln::tools
