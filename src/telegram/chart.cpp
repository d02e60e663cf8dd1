#include "telegram/chart.hpp"

#include <cairo/cairo.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/shared_library.hpp"

namespace waybill::telegram {
namespace {

struct Cairo {
  SharedLibrary library{"libcairo.so.2"};
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define WAYBILL_CAIRO(name) decltype(&cairo_##name) name = library.find("cairo_" #name)
  WAYBILL_CAIRO(image_surface_create);
  WAYBILL_CAIRO(surface_write_to_png_stream);
  WAYBILL_CAIRO(surface_destroy);
  WAYBILL_CAIRO(create);
  WAYBILL_CAIRO(destroy);
  WAYBILL_CAIRO(set_source_rgb);
  WAYBILL_CAIRO(set_line_width);
  WAYBILL_CAIRO(set_line_join);
  WAYBILL_CAIRO(set_font_size);
  WAYBILL_CAIRO(paint);
  WAYBILL_CAIRO(new_path);
  WAYBILL_CAIRO(move_to);
  WAYBILL_CAIRO(line_to);
  WAYBILL_CAIRO(stroke);
  WAYBILL_CAIRO(show_text);
  WAYBILL_CAIRO(text_extents);
#undef WAYBILL_CAIRO
};

using Colour = std::array<double, 3>;
using Point = std::pair<double, double>;

constexpr Colour ink{0.16, 0.18, 0.22};
constexpr Colour faint_ink{0.42, 0.45, 0.5};
constexpr Colour grid_ink{0.88, 0.89, 0.91};
// They differ for the colour-blind too.
constexpr std::array<Colour, 2> line_inks{{{0.0, 0.45, 0.70}, {0.90, 0.50, 0.0}}};

// A phone shows it at less than half of this, so the letters are large.
constexpr int chart_width = 1000;
constexpr int panel_height = 400;
constexpr double plot_left = 120;
constexpr double plot_right = chart_width - 50;
constexpr double plot_top = 80;
constexpr double plot_bottom = panel_height - 60;
constexpr double letter_size = 25;
constexpr int grid_steps = 4;

// The least of 1, 2 and 5 times a power of ten with which the grid covers `most`.
double grid_step_for(double most) {
  const double least = std::max(most / grid_steps, 0.001);
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) {
      return factor * power;
    }
  }
  return 10 * power;
}

std::string in_short(double value) {
  if (value >= 1e6) {
    return fmt::format("{:g}M", value / 1e6);
  }
  return value >= 1e4 ? fmt::format("{:g}k", value / 1e3) : fmt::format("{:g}", value);
}

class Canvas {
 public:
  Canvas(const Cairo& cairo, int height)
      : cairo_(cairo),
        surface_(cairo.image_surface_create(CAIRO_FORMAT_RGB24, chart_width, height)),
        pen_(cairo.create(surface_)) {
    choose({1, 1, 1});
    cairo.paint(pen_);
    cairo.set_font_size(pen_, letter_size);
    cairo.set_line_join(pen_, CAIRO_LINE_JOIN_ROUND);
  }
  Canvas(const Canvas&) = delete;
  ~Canvas() {
    cairo_.destroy(pen_);
    cairo_.surface_destroy(surface_);
  }

  // `anchor` is the part of its width that lies left of the point. Returns that width.
  double write(const std::string& text, Point at, double anchor, const Colour& colour) {
    cairo_text_extents_t extents{};
    cairo_.text_extents(pen_, text.c_str(), &extents);
    choose(colour);
    cairo_.move_to(pen_, at.first - anchor * extents.x_advance, at.second + letter_size / 3);
    cairo_.show_text(pen_, text.c_str());
    return extents.x_advance;
  }

  void draw(const std::vector<Point>& points, double width, const Colour& colour) {
    choose(colour);
    cairo_.set_line_width(pen_, width);
    cairo_.new_path(pen_);
    for (const auto& [x, y] : points) {
      cairo_.line_to(pen_, x, y);
    }
    cairo_.stroke(pen_);
  }

  Result<std::string> png() const {
    std::string file;
    const auto append = [](void* to, const unsigned char* bytes, unsigned size) {
      static_cast<std::string*>(to)->append(bytes, bytes + size);
      return CAIRO_STATUS_SUCCESS;
    };
    if (cairo_.surface_write_to_png_stream(surface_, append, &file) != CAIRO_STATUS_SUCCESS) {
      return fail(Errc::io, "cairo could not write the picture");
    }
    return file;
  }

 private:
  void choose(const Colour& colour) {
    cairo_.set_source_rgb(pen_, colour[0], colour[1], colour[2]);
  }

  const Cairo& cairo_;
  cairo_surface_t* surface_;
  cairo_t* pen_;
};

double across(size_t index, size_t count) {
  return std::lerp(
      plot_left, plot_right,
      static_cast<double>(index) / static_cast<double>(std::max<size_t>(count, 2) - 1));
}

void draw_panel(Canvas& canvas, const Chart& chart, const Chart::Panel& panel, double offset) {
  double most = 0;
  for (const Chart::Line& line : panel.lines) {
    most = line.values.empty() ? most : std::max(most, std::ranges::max(line.values));
  }
  const double step = most > 0 ? grid_step_for(most) : 1;
  const auto height_of = [&](double value) {
    return offset + std::lerp(plot_bottom, plot_top, value / (step * grid_steps));
  };
  for (int level = 0; level <= grid_steps; ++level) {
    const double y = height_of(level * step);
    canvas.draw({{plot_left, y}, {plot_right, y}}, 2, grid_ink);
    canvas.write(in_short(level * step), {plot_left - 14, y}, 1, faint_ink);
  }
  for (size_t at = 0; at < chart.times.size(); ++at) {
    canvas.write(chart.times[at], {across(at, chart.times.size()), offset + plot_bottom + 30}, 0.5,
                 faint_ink);
  }
  const double heading = offset + plot_top / 2;
  canvas.write(panel.title, {30, heading}, 0, ink);
  double legend_end = plot_right;
  for (size_t number = panel.lines.size(); number-- > 0;) {
    const Chart::Line& line = panel.lines[number];
    std::vector<Point> points;
    points.reserve(line.values.size());
    for (const double value : line.values) {
      points.emplace_back(across(points.size(), line.values.size()), height_of(value));
    }
    canvas.draw(points, 4, line_inks.at(number));
    legend_end -= canvas.write(line.label, {legend_end, heading}, 1, ink) + 10;
    canvas.draw({{legend_end - 30, heading}, {legend_end, heading}}, 6, line_inks.at(number));
    legend_end -= 60;
  }
}

}  // namespace

Result<std::string> draw_png(const Chart& chart) {
  static const Cairo cairo;
  if (!cairo.library.is_loaded()) {
    return fail(Errc::not_implemented, "charts need the package libcairo2 on the hub");
  }
  Canvas canvas(cairo, panel_height * static_cast<int>(chart.panels.size()));
  for (double offset = 0; const Chart::Panel& panel : chart.panels) {
    draw_panel(canvas, chart, panel, std::exchange(offset, offset + panel_height));
  }
  return canvas.png();
}

}  // namespace waybill::telegram
