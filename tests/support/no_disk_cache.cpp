// Tests count compiles, so a program that is started by hand or from the bundle must not find the user's disk cache.
#include <cstdlib>

namespace {

[[maybe_unused]] const int kTurnedOff = setenv("KILN_CACHE", "off", 1);

}  // namespace
