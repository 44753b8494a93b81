// Built twice, with VERSION as the only difference, so that both builds have their kernel at the same offset.
#include <kiln/frontend/array.hpp>

extern "C" void write_version(kiln::Array<kiln::f32> out) { out[0] = VERSION; }
