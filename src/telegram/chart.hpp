// Draws a chart with cairo, which is loaded on first use. It is slow, so not the engine's thread.
#pragma once

#include <vector>

#include "base/error.hpp"

namespace waybill::telegram {

struct Chart {
  struct Line {
    std::string label;
    std::vector<double> values;  // evenly spaced, the oldest first
  };
  // Its lines, of which there are at most two, share a scale.
  struct Panel {
    std::string title;
    std::vector<Line> lines;
  };

  std::vector<Panel> panels;
  std::vector<std::string> times;  // at least two, evenly spaced below each panel
};

Result<std::string> draw_png(const Chart& chart);

}  // namespace waybill::telegram
