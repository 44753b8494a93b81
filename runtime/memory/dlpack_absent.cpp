#ifndef KILN_HAS_DLPACK

// Stands for dlpack.cpp in a build without DLPack's header.
#include <kiln/runtime/dlpack.hpp>

namespace kiln::runtime {
namespace {

[[noreturn]] void refuse() { throw Error("kiln was built with KILN_DLPACK off; it needs the header of DLPack 1.1"); }

}  // namespace

AnyTensor import_dlpack(const Client& /*client*/, DLManagedTensorVersioned* /*tensor*/, ir::Scalar /*wanted*/) {
  refuse();
}

DLManagedTensorVersioned* export_dlpack(const Client& /*client*/, const AnyTensor& /*tensor*/) { refuse(); }

}  // namespace kiln::runtime

#endif
