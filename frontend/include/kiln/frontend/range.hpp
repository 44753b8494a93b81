#pragma once

#include <kiln/frontend/value.hpp>

namespace kiln {
namespace detail {

// The result of `range`. Its iterator opens a traced loop, lets the C++ range-for run its body once to trace it, and
// then closes the loop.
template <class T>
class Range {
  static_assert(kLaneType<T>.is_integer() && !IsLine<T>, "kiln: a range counts in scalar integers");

 public:
  struct End {};

  class Iterator {
   public:
    explicit Iterator(const RangeBounds& bounds) : bounds_(bounds), open_(open_range(bounds)) {}
    Iterator(const Iterator&) = delete;
    Iterator& operator=(const Iterator&) = delete;
    ~Iterator() {
      if (!closed_) abandon_range(open_.loop);
    }

    bool operator!=(End /*end*/) const { return !closed_; }
    Val<T> operator*() const { return wrap<T>(open_.counter); }
    void operator++() {
      closed_ = true;
      if (!close_loop(open_.loop)) return;
      open_ = open_range(bounds_);
      closed_ = false;
    }

   private:
    RangeBounds bounds_;
    OpenRange open_;
    bool closed_ = false;
  };

  template <class Begin, class Stop, class Step>
  Range(const Begin& begin, const Stop& end, const Step& step, SourceLine at)
      : bounds_{.begin = bound(begin, at), .end = bound(end, at), .at = at} {
    if constexpr (HostInteger<Step>) {
      bounds_.host_step = step;
    } else {
      bounds_.step = bound(step, at);
    }
  }

  // Unrolling hints, which never change a result. `unroll()` unrolls fully, and needs bounds that are known when the
  // kernel is compiled. `unroll(factor)` unrolls by that factor, and `unroll(1)` prevents unrolling.
  [[nodiscard]] Range unroll() const { return hinted(ir::kUnrollFully); }
  [[nodiscard]] Range unroll(WideInteger factor) const { return hinted(unroll_factor(factor, bounds_.at)); }

  [[nodiscard]] Iterator begin() const { return Iterator(bounds_); }
  [[nodiscard]] End end() const { return {}; }

 private:
  [[nodiscard]] Range hinted(u32 factor) const {
    Range copy = *this;
    copy.bounds_.unroll = factor;
    return copy;
  }

  template <class X>
  static Value bound(const X& number, SourceLine at) {
    if constexpr (HostInteger<X>) {
      return range_bound(kScalarOf<T>, number, at);
    } else {
      return value_of<T>(number, at);
    }
  }

  RangeBounds bounds_;
};

template <class... X>
using RangeOver = Range<std::conditional_t<(Traced<X> || ...), Common<X...>, u32>>;

}  // namespace detail

// A run-time loop: `for (Val<u32> i : range(begin, end, step))`. It counts from `begin` towards `end`, which it never
// reaches or wraps past. A negative step counts down. The counter has the type of the traced operands, or u32 if there
// are none. The operands are read once, before the loop. Leave the loop with `break_if`, not with C++'s `break`.
template <detail::Number Begin, detail::Number End, detail::Number Step>
detail::RangeOver<Begin, End, Step> range(const Begin& begin, const End& end, const Step& step,
                                          detail::SourceLine at = {}) {
  return {begin, end, step, at};
}

template <detail::Number Begin, detail::Number End>
detail::RangeOver<Begin, End> range(const Begin& begin, const End& end, detail::SourceLine at = {}) {
  return {begin, end, 1, at};
}

template <detail::Number End>
detail::RangeOver<End> range(const End& end, detail::SourceLine at = {}) {
  return {0, end, 1, at};
}

}  // namespace kiln
