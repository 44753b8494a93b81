"""Written by kiln package build. Turns a Metal library into the header that a package's sources include."""

import sys
from pathlib import Path

library, header, namespace = sys.argv[1:]
Path(header).write_text(f"""#pragma once
#include <cstddef>
#ifdef __OBJC__
#import <Metal/Metal.h>
#endif

namespace {namespace} {{
inline const unsigned char metallib_data[] = {{{",".join(map(str, Path(library).read_bytes()))}}};
inline const std::size_t metallib_data_len = sizeof metallib_data;

#ifdef __OBJC__
inline id<MTLLibrary> createLibrary(id<MTLDevice> device, NSError** error = nullptr) {{
  dispatch_data_t copy =
      dispatch_data_create(metallib_data, metallib_data_len, nullptr, DISPATCH_DATA_DESTRUCTOR_DEFAULT);
  return [device newLibraryWithData:copy error:error];
}}
#endif
}}
""")
