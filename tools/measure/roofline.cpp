#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/quantities.hpp"
#include "tools/measure/result.hpp"

namespace kiln::tools {
namespace {

using support::amount_text;

constexpr double kWidth = 880;
constexpr double kLeft = 110;
constexpr double kRight = kWidth - 30;
constexpr double kTop = 50;
constexpr double kBottom = 470;
constexpr double kLineHeight = 19;
constexpr double kLetterWidth = 7;
constexpr std::size_t kColours = 5;

constexpr std::string_view kStyle = R"(<style>
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #dde2e7; font: 13px system-ui, sans-serif }
.d0 { color: #0969da } .d1 { color: #bc4c00 } .d2 { color: #1a7f37 } .d3 { color: #8250df } .d4 { color: #bf3989 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --grid: #2a313c }
  .d0 { color: #58a6ff } .d1 { color: #f0883e } .d2 { color: #3fb950 } .d3 { color: #bc8cff } .d4 { color: #f778ba }
}
rect { fill: var(--paper) }
text { fill: var(--ink) }
.faint { fill: var(--faint) }
.grid { stroke: var(--grid) }
.roof { stroke: currentColor; stroke-width: 2.5; fill: none }
.room { stroke: currentColor; stroke-dasharray: 2 3 }
.ceiling { stroke: currentColor; stroke-width: 1.5 }
circle { fill: currentColor; stroke: var(--paper); stroke-width: 1.5 }
.name { fill: currentColor; stroke: var(--paper); stroke-width: 3; paint-order: stroke }
</style>
)";

// The text is printable already.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) safe += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return safe;
}

// Logarithmic.
class Scale {
 public:
  Scale(double from_pixel, double to_pixel) : from_(from_pixel), to_(to_pixel) {}

  void include(double value) {
    constexpr double kMargin = 0.2;
    least_ = std::min(least_, std::log10(value) - kMargin);
    most_ = std::max(most_, std::log10(value) + kMargin);
  }

  [[nodiscard]] double least() const { return std::pow(10, least_); }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (auto power = static_cast<int>(std::ceil(least_)); power <= most_; ++power)
      values.push_back(std::pow(10, power));
    return values;
  }

  double operator()(double value) const {
    return from_ + ((to_ - from_) * (std::log10(value) - least_) / (most_ - least_));
  }

 private:
  double from_;
  double to_;
  double least_ = std::numeric_limits<double>::max();
  double most_ = std::numeric_limits<double>::lowest();
};

bool has_a_place(const BenchResult& result) { return result.work && result.work->flops > 0 && result.work->bytes > 0; }
double intensity_of(const BenchResult& result) { return result.work->flops / result.work->bytes; }
double ridge_of(const BenchResult& result) { return result.limits.arithmetic / result.limits.main_memory; }

double ceiling_of(const BenchResult& result) {
  return std::min(result.limits.arithmetic, intensity_of(result) * result.limits.streaming);
}

class Chart {
 public:
  explicit Chart(std::span<const BenchResult> results) : results_(results) {
    for (const BenchResult& result : results) {
      if (roof_of(result) == roofs_.size()) roofs_.push_back(&result);
      x_.include(ridge_of(result) / 10);
      x_.include(ridge_of(result) * 10);
      y_.include(result.limits.arithmetic);
      y_.include(result.limits.arithmetic / 30);
      if (!has_a_place(result)) continue;
      x_.include(intensity_of(result));
      y_.include(result.rate(result.work->flops));
    }
  }

  std::string draw() && {
    draw_axes();
    for (const BenchResult* roof : roofs_) draw_roof(*roof);
    for (const BenchResult& result : results_) {
      if (has_a_place(result)) draw_point(result);
    }
    for (const BenchResult& result : results_) {
      if (has_a_place(result)) draw_name(result);
    }
    const double height = draw_legend();
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img">
<title>Roofline</title>
{2}<rect width="100%" height="100%"/>
{3}</svg>
)",
        kWidth, height, kStyle, body_);
  }

 private:
  struct Box {
    double left;
    double right;
    double middle;
  };

  // A device has one for each type of arithmetic.
  [[nodiscard]] std::size_t roof_of(const BenchResult& result) const {
    const auto is_its = [&](const BenchResult* roof) {
      return roof->device == result.device && roof->limits.scalar == result.limits.scalar;
    };
    return static_cast<std::size_t>(std::ranges::find_if(roofs_, is_its) - roofs_.begin());
  }

  [[nodiscard]] std::string colour_of(const BenchResult& result) const {
    return fmt::format("d{}", roof_of(result) % kColours);
  }

  void line(std::string_view classes, double x1, double y1, double x2, double y2) {
    body_ += fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", classes, x1, y1, x2, y2);
  }

  void text(std::string_view classes, double x, double y, std::string_view anchor, std::string_view words) {
    body_ += fmt::format("<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" dy=\".35em\" text-anchor=\"{}\">{}</text>\n",
                         classes, x, y, anchor, escaped(words));
  }

  void draw_axes() {
    for (const double tick : x_.ticks()) {
      line("grid", x_(tick), kTop, x_(tick), kBottom);
      text("faint", x_(tick), kBottom + 14, "middle", fmt::format("{:g}", tick));
    }
    for (const double tick : y_.ticks()) {
      line("grid", kLeft, y_(tick), kRight, y_(tick));
      text("faint", kLeft - 8, y_(tick), "end", amount_text(tick, "FLOP/s"));
    }
    text("", kLeft, kTop / 2, "start", "Each kernel's speed, under its device's measured limits");
    text("", (kLeft + kRight) / 2, kBottom + 36, "middle", "Float operations for each byte that must be moved");
  }

  void draw_roof(const BenchResult& of) {
    const double start = std::max(x_.least(), y_.least() / of.limits.main_memory);
    body_ += fmt::format("<path class=\"roof {}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}H{}\"/>\n", colour_of(of), x_(start),
                         y_(start * of.limits.main_memory), x_(ridge_of(of)), y_(of.limits.arithmetic), kRight);
  }

  void draw_point(const BenchResult& result) {
    const std::string colour = colour_of(result);
    const double speed = result.rate(result.work->flops);
    const double x = x_(intensity_of(result));
    const double ceiling = y_(std::max(ceiling_of(result), y_.least()));
    line("room " + colour, x, y_(speed), x, ceiling);
    line("ceiling " + colour, x - 6, ceiling, x + 6, ceiling);
    body_ += fmt::format(
        "<circle class=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"5.5\"><title>{} on {}: {}, {}, {}</title></circle>\n",
        colour, x, y_(speed), escaped(result.label), result.device, support::duration_text(result.time.median),
        amount_text(speed, "FLOP/s"), amount_text(result.rate(result.work->bytes), "B/s"));
    taken_.push_back({x - 6, x + 6, y_(speed)});
  }

  // Beside its point, in the nearest place that is free.
  void draw_name(const BenchResult& result) {
    const std::string name = fmt::format("{:.32}", result.label);
    const double x = x_(intensity_of(result));
    const double y = y_(result.rate(result.work->flops));
    const double width = kLetterWidth * static_cast<double>(name.size());
    const auto is_free = [&](const Box& box) {
      const auto meets = [&](const Box& other) {
        return box.left < other.right && other.left < box.right && std::abs(box.middle - other.middle) < 13;
      };
      return box.left > kLeft && box.right < kWidth && std::ranges::none_of(taken_, meets);
    };
    std::vector<Box> places;
    for (const double shift : {0, 7, -7, 14, -14, 21, -21}) {
      places.push_back({x + 9, x + 9 + width, y + shift});
      places.push_back({x - 9 - width, x - 9, y + shift});
    }
    const auto free = std::ranges::find_if(places, is_free);
    const Box& box = taken_.emplace_back(free != places.end() ? *free : places.front());
    const bool is_right = box.left > x;
    text("name " + colour_of(result), is_right ? box.left : box.right, box.middle, is_right ? "start" : "end", name);
  }

  // Gives the chart's height.
  double draw_legend() {
    double y = kBottom + 48;
    for (const BenchResult* roof : roofs_) {
      y += kLineHeight;
      line("roof " + colour_of(*roof), kLeft, y, kLeft + 22, y);
      text(
          "", kLeft + 30, y, "start",
          fmt::format("{}: {} in {}, {} from main memory", roof->device, amount_text(roof->limits.arithmetic, "FLOP/s"),
                      to_string(ir::Type{roof->limits.scalar}), amount_text(roof->limits.main_memory, "B/s")));
    }
    text("faint", kLeft, y += kLineHeight, "start",
         "A dotted line leads to a kernel's own limit, which is above the roof if its data fits in a cache.");
    for (const BenchResult& result : results_) {
      if (has_a_place(result)) continue;
      const std::string why = !result.work              ? "its work is not counted"
                              : result.work->bytes == 0 ? "it touches no buffer"
                                                        : "it has no float arithmetic, and moves " +
                                                              amount_text(result.rate(result.work->bytes), "B/s");
      text("faint", kLeft, y += kLineHeight, "start",
           fmt::format("Not drawn: {:.32} on {}: {}.", result.label, result.device, why));
    }
    return y + kLineHeight;
  }

  std::span<const BenchResult> results_;
  std::vector<const BenchResult*> roofs_;
  Scale x_{kLeft, kRight};
  Scale y_{kBottom, kTop};
  std::vector<Box> taken_;
  std::string body_;
};

}  // namespace

std::string roofline_of(std::span<const BenchResult> results) { return Chart(results).draw(); }

}  // namespace kiln::tools
