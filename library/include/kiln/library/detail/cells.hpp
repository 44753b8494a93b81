#pragma once

#include <kiln/kiln.hpp>

#include <any>
#include <vector>

// What the reductions and scans of a cube share. A value is a `Val` or a struct of them.
namespace kiln::library::detail {

inline u32 cube_units() { return static_cast<u32>(comptime_cube_dim().units()); }

// Shared memory with a cell for each unit, through which units exchange values. Shared memory counts against the
// device's limit before the plane's width is known, and so before unused branches are folded. Each reduction or scan
// therefore declares one `Cells` and reuses it at every level.
template <class S>
class Cells {
 public:
  explicit Cells(const S& sample) : sample_(sample) {
    map_members(sample, [&]<class T>(const Val<T>& member) {
      arrays_.emplace_back(Array<T>(Shared<T>(cube_units())));
      return member;
    });
  }

  void write(Val<u32> to, const S& value) const {
    map_cells(value, [&](const auto& cells, const auto& member) { return cells[to] = member; });
  }

  [[nodiscard]] S read(Val<u32> from) const {
    return map_cells(sample_, [&](const auto& cells, const auto& /*member*/) { return Val(cells[from]); });
  }

  // Each unit for which `gives` holds writes `value` to cell `to`. Then every unit reads cell `from`.
  [[nodiscard]] S exchange(const S& value, Val<bool> gives, Val<u32> to, Val<u32> from) const {
    if_(gives, [&] { write(to, value); });
    sync_cube();
    const S taken = read(from);
    sync_cube();
    return taken;
  }

  [[nodiscard]] S from_unit(const S& value, Val<u32> unit) const {
    return exchange(value, true, unit_pos(), kiln::min(unit, cube_dim() - 1));
  }

 private:
  template <class Visit>
  S map_cells(const S& value, const Visit& visit) const {
    auto next = arrays_.begin();
    return map_members(value,
                       [&]<class T>(const Val<T>& member) { return visit(std::any_cast<Array<T>>(*next++), member); });
  }

  S sample_;
  std::vector<std::any> arrays_;  // One for each member.
};

template <class S>
struct Scanned {
  S inclusive;
  S before_plane;  // The total of all earlier planes. It is meaningless in the first plane.
};

}  // namespace kiln::library::detail
