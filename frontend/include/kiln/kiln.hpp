#pragma once

// All of kiln's public interface.

#include <kiln/frontend/array.hpp>
#include <kiln/frontend/composite.hpp>
#include <kiln/frontend/control.hpp>
#include <kiln/frontend/divisor.hpp>
#include <kiln/frontend/kernel.hpp>
#include <kiln/frontend/kernel_builder.hpp>
#include <kiln/frontend/layout.hpp>
#include <kiln/frontend/lines.hpp>
#include <kiln/frontend/math.hpp>
#include <kiln/frontend/matrix.hpp>
#include <kiln/frontend/position.hpp>
#include <kiln/frontend/range.hpp>
#include <kiln/frontend/report.hpp>
#include <kiln/frontend/structs.hpp>
#include <kiln/frontend/synchronisation.hpp>
#include <kiln/frontend/tensor.hpp>
#include <kiln/frontend/value.hpp>
#include <kiln/frontend/variable.hpp>
#include <kiln/frontend/view.hpp>
#include <kiln/runtime/autotune.hpp>
#include <kiln/runtime/client.hpp>
#include <kiln/runtime/dlpack.hpp>
#include <kiln/runtime/launch_graph.hpp>
#include <kiln/runtime/measure.hpp>
#include <kiln/runtime/typed_launcher.hpp>
#include <kiln/targets.hpp>
