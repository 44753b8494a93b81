// Each case must fail to compile with one error, which has the words that follow its name. With no case chosen, the
// file compiles.
#include <kiln/kiln.hpp>

#include <cmath>
#include <iostream>

using namespace kiln;

void kernel(Array<f32> out, Array<const u32> in, Array<Line<f32>> vectors) {
  Val<u32> i = in[0];
  Val<f32> x = vectors[i][0];
  using std::sqrt;  // Generic code does this, and must still get kiln's function.
  out[i] = sqrt(x) * sqrt(2.F);
#ifdef PLAIN_IF  // use if_
  if (i < 3) out[0] = 1;
#endif
#ifdef MIXED_TYPES  // do not mix: use cast
  out[0] = x + i;
#endif
#ifdef FLOAT_LITERAL  // cannot take an integer's type
  out[i * 0.5] = 1;
#endif
#ifdef FLOAT_INDEX  // an index must be a scalar integer
  out[x] = 1;
#endif
#ifdef ASSIGN_TO_VAL  // declare it as a Var
  i = i + 1;
#endif
#ifdef UPDATE_VAL  // declare it as a Var
  x += 1;
#endif
#ifdef CAPTURING_KERNEL  // cannot capture
  Kernel{"k", [&](Array<f32> to) { to[0] = x; }}.launch(Client::open(), {1}, {1}, Buffer<f32>());
#endif
#ifdef STD_FUNCTION  // call kiln's
  out[0] = std::sqrt(x) + 1;
#endif
#ifdef STREAM_OUTPUT  // use kiln::print
  std::cout << "x is " << x << '\n';
#endif
#ifdef COPIED_LOCAL  // cannot be copied
  const std::vector<Local<f32>> rows(2, Local<f32>(4));
#endif
#ifdef ASSIGNED_SHARED  // cannot be copied
  Shared<f32> front(4);
  const Shared<f32> back(4);
  front = back;
#endif
#ifdef ASSIGN_TO_CONST  // Array<const T> cannot be assigned to
  in[0] = 1;
#endif
#ifdef ASSIGN_TO_COPY  // this is a copy of an element
  auto element = out[0];
  element = 1;
#endif
#ifdef NUMBER_AS_CONDITION  // a condition must be a scalar bool
  if_(i, [] {});
#endif
#ifdef FLOAT_FUNCTION  // this operation takes floats
  exp(i);
#endif
#ifdef ATOMIC_ON_LINES  // array of scalars, not of lines
  atomic_add(vectors, 0, 1);
#endif
#ifdef FP8_ARITHMETIC  // only stored and converted
  cast<e4m3>(x) + cast<e4m3>(x);
#endif
#ifdef SWITCH_ON_FLOAT  // switch_ takes a scalar integer
  switch_(x);
#endif
#ifdef NARROW_ACCUMULATOR  // an accumulator has its inputs' type
  PlaneMatrix<f16>(MatrixUse::accumulator, 4, 4)
      .multiply_add(PlaneMatrix<f32>(MatrixUse::a, 4, 4), PlaneMatrix<f32>(MatrixUse::b, 4, 4));
#endif
#ifdef PLAIN_PARAMETER  // a kernel's parameter is an Array
  Kernel{"k", [](int) {}};
#endif
#ifdef HOST_POINTER  // a TypedKernel takes Buffer<T> for a pointer
  sizeof(TypedKernel<f32*>);
#endif
}
