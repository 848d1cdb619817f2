#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "bench/report.hpp"

namespace shardrand::cli {
namespace {

constexpr double panel_width = 300;
constexpr double panel_height = 260;
constexpr double margin = 60;  // to the left of each panel, and below it
constexpr double header_height = 100;
constexpr double least_width = 760;  // that the legend needs
constexpr double title_letter_width = 10;
constexpr const char* colours[] = {"#0072b2", "#777777", "#56b4e9", "#d55e00", "#009e73"};

/// The races of one case and dtype, by rising size.
using Panel = std::vector<const Race*>;

/// A sweep plots only the cases that it took through several sizes.
std::vector<Panel> panels_of(const Report& report) {
  std::vector<Panel> panels;
  for (const Race& race : report.races) {
    if (panels.empty() || panels.back()[0]->name != race.name ||
        panels.back()[0]->dtype != race.dtype) {
      panels.emplace_back();
    }
    panels.back().push_back(&race);
  }
  const auto is_point = [](const Panel& panel) { return panel.size() == 1; };
  if (!std::all_of(panels.begin(), panels.end(), is_point)) {
    panels.erase(std::remove_if(panels.begin(), panels.end(), is_point), panels.end());
  }
  return panels;
}

/// Spans whole powers of its base, and is measured in exponents.
struct Axis {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double exponent) {
    low = std::min(low, std::floor(exponent - 0.01));
    high = std::max(high, std::ceil(exponent + 0.01));
  }
  [[nodiscard]] double share(double exponent) const { return (exponent - low) / (high - low); }
};

double size_exponent(const Race& race) { return std::log2(static_cast<double>(race.elements)); }
double speed_exponent(const Race& race, const instruments::Timing& timing) {
  return std::log10(race.values_per_second(timing) / 1e9);
}

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char c : text) safe += c == '&' ? "&amp;" : c == '<' ? "&lt;" : std::string(1, c);
  return safe;
}

class Plot {
 public:
  explicit Plot(const Report& report)
      : report_(report), names_(report.names()), panels_(panels_of(report)) {
    for (const Panel& panel : panels_) {
      for (const Race* race : panel) {
        sizes_.include(size_exponent(*race));
        for (const Result& result : race->results) {
          speeds_.include(speed_exponent(*race, result.timings.hot));
          speeds_.include(speed_exponent(*race, result.timings.cold));
        }
      }
    }
  }

  std::string draw() {
    const double width =
        std::max({least_width, margin + title_letter_width * static_cast<double>(title().size()),
                  static_cast<double>(panels_.size()) * (margin + panel_width) + margin / 3});
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="sans-serif" font-size="12"><rect width="{0}" height="{1}" fill="white"/>)",
        width, header_height + panel_height + margin);
    add_header();
    for (const Panel& panel : panels_) {
      add_frame(panel);
      for (std::size_t name = names_.size(); name-- > 0;) {  // so that ours lies on top
        add_series(panel, name, &instruments::Timings::cold);
        add_series(panel, name, &instruments::Timings::hot);
      }
      left_ += panel_width + margin;
    }
    return svg_ + "</svg>\n";
  }

 private:
  static constexpr const char* dashed = R"(stroke-dasharray="4 3")";
  static constexpr const char* solid = R"(stroke-width="2")";

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    svg_ += fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }
  void add_text(double x, double y, const std::string& text, const char* anchor = "start",
                const char* style = "") {
    add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor, style,
        escaped(text));
  }
  void add_line(double x1, double y1, double x2, double y2, const char* colour,
                const char* style = "") {
    add(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" {}/>)", x1, y1, x2, y2, colour,
        style);
  }

  [[nodiscard]] double x(double exponent) const {
    return left_ + panel_width * sizes_.share(exponent);
  }
  [[nodiscard]] double y(double exponent) const {
    return header_height + panel_height * (1 - speeds_.share(exponent));
  }
  static const char* colour(std::size_t name) { return colours[name % std::size(colours)]; }

  [[nodiscard]] std::string title() const {
    const instruments::DeviceFacts& device = report_.device;
    const std::string threads = device.threads ? fmt::format(", threads: {}", *device.threads) : "";
    return "Billions of values per second on " + device.name + threads;
  }

  void add_header() {
    add_text(margin, 24, title(), "start", R"(font-size="15" font-weight="bold")");
    add_text(margin, 43,
             "Solid: calls back to back. Hollow: one call after a cache flush. "
             "Shaded: the tensor fits in the cache.");
    double at = margin;
    for (std::size_t name = 0; name < names_.size(); ++name) {
      add_line(at, 60, at + 22, 60, colour(name), solid);
      add_text(at + 28, 64, names_[name]);
      at += 48 + 7 * static_cast<double>(names_[name].size());
    }
  }

  void add_frame(const Panel& panel) {
    const Race& race = *panel[0];
    const double bottom = header_height + panel_height;
    const double cached = std::log2(static_cast<double>(report_.device.cache_bytes)) -
                          std::log2(static_cast<double>(race.bytes)) + size_exponent(race);
    add(R"(<rect x="{}" y="{}" width="{:.1f}" height="{}" fill="#f3f0e6"/>)", left_, header_height,
        x(std::clamp(cached, sizes_.low, sizes_.high)) - left_, panel_height);
    for (auto power = static_cast<int>(speeds_.low); power <= speeds_.high; ++power) {
      add_line(left_, y(power), left_ + panel_width, y(power), "#cccccc");
      add_text(left_ - 6, y(power) + 4, fmt::format("{:g}", std::pow(10, power)), "end");
    }
    // A sweep has a tick at every other size. A single size lies between two ticks, or on one.
    const bool is_sweep = panel.size() > 1;
    for (auto power = static_cast<int>(sizes_.low) + (is_sweep ? 1 : 0); power <= sizes_.high;
         power += is_sweep ? 4 : 1) {
      add_line(x(power), bottom, x(power), bottom + 4, "#777777");
      add_text(x(power), bottom + 18, fmt::format("2^{}", power), "middle");
    }
    add_text(left_, header_height - 8, race.name + ", " + race.dtype, "start",
             R"(font-weight="bold")");
    add_text(left_ + panel_width / 2, bottom + 38, "elements", "middle");
  }

  void add_series(const Panel& panel, std::size_t name,
                  instruments::Timing instruments::Timings::*which) {
    const bool is_hot = which == &instruments::Timings::hot;
    std::string points;
    for (const Race* race : panel) {
      for (const Result& result : race->results) {
        if (result.name != names_[name]) continue;
        const double across = x(size_exponent(*race));
        const double down = y(speed_exponent(*race, result.timings.*which));
        points += fmt::format("{:.1f},{:.1f} ", across, down);
        add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}" stroke="{}"/>)", across, down,
            is_hot ? colour(name) : "white", colour(name));
      }
    }
    if (points.empty()) return;
    add(R"(<polyline points="{}" fill="none" stroke="{}" {}/>)", points, colour(name),
        is_hot ? solid : dashed);
  }

  const Report& report_;
  std::vector<std::string> names_;
  std::vector<Panel> panels_;
  Axis sizes_, speeds_;
  double left_ = margin;  // of the panel in hand
  std::string svg_;
};

}  // namespace

std::string report_plot(const Report& report) { return Plot(report).draw(); }

}  // namespace shardrand::cli
