#pragma once

// The nine directions of the lattice Boltzmann workload.

#include <array>

namespace kiln::benchmarks {

inline constexpr std::array kLatticeX{0, 1, 0, -1, 0, 1, -1, -1, 1};
inline constexpr std::array kLatticeY{0, 0, 1, 0, -1, 1, 1, -1, -1};
inline constexpr std::array kLatticeOpposite{0, 3, 4, 1, 2, 7, 8, 5, 6};
inline constexpr std::array kLatticeWeights{4.F / 9,  1.F / 9,  1.F / 9,  1.F / 9, 1.F / 9,
                                            1.F / 36, 1.F / 36, 1.F / 36, 1.F / 36};

}  // namespace kiln::benchmarks
