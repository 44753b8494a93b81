#pragma once

// No static variable in kiln's own library is ever destroyed, and that includes those of its private LLVM. A program
// may therefore compile and launch from any exit handler or static destructor, whenever it loaded kiln.
namespace kiln::support {

// Takes the place of `std::atexit`, which has no effect in kiln's library.
void at_exit(void (*handler)());

// For KILN_SHARED_LLVM. A static variable that another library creates on this thread while one of these lives is never
// destroyed either, provided that the program itself links kiln.
class LastingStatics {
 public:
  LastingStatics();
  LastingStatics(const LastingStatics&) = delete;
  LastingStatics& operator=(const LastingStatics&) = delete;
  ~LastingStatics();

  // Call this once some statics have been created. `were_destroyed` then tells if `exit` has destroyed them.
  static void watch();
  static bool were_destroyed();
};

}  // namespace kiln::support
