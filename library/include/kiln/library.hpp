#pragma once

// Ready-made algorithms for every device, in namespace `kiln::library`.

#include <kiln/library/compact.hpp>
#include <kiln/library/copy.hpp>
#include <kiln/library/cube.hpp>
#include <kiln/library/map.hpp>
#include <kiln/library/matmul.hpp>
#include <kiln/library/normalise.hpp>
#include <kiln/library/random.hpp>
#include <kiln/library/reduce.hpp>
#include <kiln/library/scan.hpp>
#include <kiln/library/sort.hpp>
