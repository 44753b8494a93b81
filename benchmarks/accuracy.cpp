// Prints the table of docs/accuracy.md for the default device.
#include <kiln/kiln.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <map>

#include "tests/support/math_reference.hpp"

namespace kiln {
namespace {

constexpr std::size_t kSamples = std::size_t{1} << 22;

template <class T>
void apply_function(Array<T> out, Array<const T> first, Array<const T> second, Comptime<std::string_view> name) {
  const Val<T> a = first[absolute_pos()];
  const Val<T> b = second[absolute_pos()];
  const std::map<std::string_view, Val<T>> results{{"sqrt", sqrt(a)},
                                                   {"rsqrt", rsqrt(a)},
                                                   {"exp", exp(a)},
                                                   {"expm1", expm1(a)},
                                                   {"log", log(a)},
                                                   {"log1p", log1p(a)},
                                                   {"pow", pow(a, b)},
                                                   {"sin", sin(a)},
                                                   {"cos", cos(a)},
                                                   {"tan", tan(a)},
                                                   {"atan2", atan2(a, b)},
                                                   {"tanh", tanh(a)},
                                                   {"erf", erf(a)},
                                                   {"erfc", erfc(a)},
                                                   {"asin", asin(a)},
                                                   {"acos", acos(a)},
                                                   {"atan", atan(a)},
                                                   {"sinh", sinh(a)},
                                                   {"cosh", cosh(a)},
                                                   {"asinh", asinh(a)},
                                                   {"acosh", acosh(a)},
                                                   {"atanh", atanh(a)},
                                                   {"exp2", exp2(a)},
                                                   {"log2", log2(a)},
                                                   {"log10", log10(a)},
                                                   {"cbrt", cbrt(a)},
                                                   {"hypot", hypot(a, b)},
                                                   {"fmod", fmod(a, b)},
                                                   {"copysign", copysign(a, b)}};
  out[absolute_pos()] = results.at(*name);
}

template <class T>
double worst_error(const Client& client, std::size_t function) {
  const math_reference::Reference<T>& reference = math_reference::kReferences<T>[function];
  const auto arguments = math_reference::sample<T>(reference.name, kSamples, 1);
  const Buffer<T> out = client.empty<T>(kSamples);
  Kernel{reference.name, apply_function<T>}.launch(client, CubeCount::covering(kSamples, 256), CubeDim{256}, out,
                                                   client.upload(arguments.a), client.upload(arguments.b),
                                                   reference.name);
  math_reference::Worst<T> worst;
  worst.observe(reference, arguments, client.download(out));
  return worst.ulp;
}

}  // namespace
}  // namespace kiln

int main() try {
  const kiln::Client client = kiln::Client::open();
  fmt::print("{}: {}\n\n| Function | f32 | f64 |\n|---|---|---|\n", client.properties().name,
             client.properties().description);
  const auto& functions = kiln::math_reference::kReferences<float>;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    fmt::print("| `{}` | {:.2f} | {:.2f} |\n", functions[index].name, kiln::worst_error<float>(client, index),
               kiln::worst_error<double>(client, index));
  }
} catch (const kiln::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
