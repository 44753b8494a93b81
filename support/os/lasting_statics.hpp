#pragma once

namespace kiln::support {

// A static variable that is created on this thread while one of these lives is never destroyed. That covers all code in
// kiln's own library, which includes LLVM. With KILN_SHARED_LLVM it covers LLVM only if the program itself links kiln.
class LastingStatics {
 public:
  LastingStatics();
  LastingStatics(const LastingStatics&) = delete;
  LastingStatics& operator=(const LastingStatics&) = delete;
  ~LastingStatics();

  // Call this while one lives, once the statics have been created. `were_destroyed` then tells if `exit` has destroyed
  // them all the same.
  static void watch();
  static bool were_destroyed();
};

}  // namespace kiln::support
