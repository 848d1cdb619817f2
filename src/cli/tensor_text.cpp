#include "tensor_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "options.hpp"
#include "runtime/chunks.hpp"

namespace shardrand::cli {
namespace {

using Texts = std::vector<std::string>;
using detail::Family;

// PyTorch's default print options.
constexpr std::int64_t abridge_above = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 80;
constexpr std::string_view opening = "tensor(";

constexpr std::int64_t max_shown = 1 << 20;

bool is_abridged(const Shape& shape, int dim) {
  return numel(shape) > abridge_above && shape[dim] > 2 * edge_items;
}

std::int64_t shown_along(const Shape& shape, int dim) {
  return is_abridged(shape, dim) ? 2 * edge_items : shape[dim];
}

void read_shown(const Tensor& tensor, std::vector<Range>& box, int dim, std::vector<char>& bytes) {
  const auto append = [&](std::int64_t count) {
    const std::size_t used = bytes.size();
    bytes.resize(used + static_cast<std::size_t>(count) * size_of(tensor.dtype));
    tensor.read(box, bytes.data() + used);
  };
  if (dim == tensor.shape.size()) return append(1);
  const std::int64_t shown = shown_along(tensor.shape, dim);
  const bool is_last = dim + 1 == tensor.shape.size();
  const std::int64_t run = !is_last ? 1 : is_abridged(tensor.shape, dim) ? edge_items : shown;
  for (std::int64_t i = 0; i < shown; i += run) {
    const std::int64_t start = i < edge_items ? i : i + tensor.shape[dim] - shown;
    box[static_cast<std::size_t>(dim)] = {start, start + run};
    if (is_last) {
      append(run);
    } else {
      read_shown(tensor, box, dim + 1, bytes);
    }
  }
}

/// Numbers in one notation, and the width of their column.
struct Column {
  Texts texts;
  std::size_t width = 1;

  void add(std::string text, bool sets_width) {
    if (sets_width) width = std::max(width, text.size());
    texts.push_back(std::move(text));
  }
  [[nodiscard]] std::string padded(std::size_t i) const {
    return fmt::format("{:>{}}", texts[i], width);
  }
};

/// Only values that are finite and not zero choose the notation and the width.
Column real_column(const std::vector<double>& values) {
  const auto counts = [](double value) { return std::isfinite(value) && value != 0; };
  double smallest = std::numeric_limits<double>::infinity();
  double largest = 0;
  bool whole = true;
  for (const double value : values) {
    if (!counts(value)) continue;
    smallest = std::min(smallest, std::fabs(value));
    largest = std::max(largest, std::fabs(value));
    whole = whole && value == std::ceil(value);
  }
  const bool scientific = largest / smallest > 1000 || largest > 1e8 || smallest < 1e-4;
  Column column;
  for (const double value : values) {
    column.add(scientific                      ? fmt::format("{:.4e}", value)
               : whole && std::isfinite(value) ? fmt::format("{:.0f}.", value)
                                               : fmt::format("{:.4f}", value),
               counts(value));
  }
  return column;
}

Column complex_column(const std::vector<double>& parts) {
  std::vector<double> halves[2];
  for (std::size_t i = 0; i < parts.size(); ++i) halves[i % 2].push_back(parts[i]);
  const Column real = real_column(halves[0]);
  const Column imaginary = real_column(halves[1]);
  Column column{{}, real.width + imaginary.width + 1};
  for (std::size_t i = 0; i < real.texts.size(); ++i) {
    const std::string& part = imaginary.texts[i];
    column.texts.push_back(real.padded(i) + (part[0] == '-' ? "" : "+") + part + "j");
  }
  return column;
}

/// Its texts are padded already.
Column element_column(DType dtype, const std::vector<char>& bytes) {
  Column column;
  std::vector<double> reals;
  detail::visit_element_type(dtype, [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Element)) {
      Element element;
      std::memcpy(&element, &bytes[at], sizeof element);
      if constexpr (std::is_same_v<Element, bool>) {
        column.add(element ? "True" : "False", true);
      } else if constexpr (std::is_integral_v<Element>) {
        column.add(std::to_string(element), true);
      } else {
        reals.push_back(detail::number_cast<double>(element));
      }
    }
  });
  if (detail::facts(dtype).family == Family::complex) return complex_column(reals);
  if (!reals.empty()) column = real_column(reals);
  for (std::size_t i = 0; i < column.texts.size(); ++i) column.texts[i] = column.padded(i);
  return column;
}

/// Nests the column's texts from `next` on, and moves `next` past them.
std::string nested(const Shape& shape, int dim, const Column& column, std::size_t& next) {
  if (dim == shape.size()) return column.texts[next++];
  const bool is_last = dim + 1 == shape.size();
  Texts items;
  for (std::int64_t i = 0; i < shown_along(shape, dim); ++i) {
    if (i == edge_items && is_abridged(shape, dim)) items.emplace_back(is_last ? " ..." : "...");
    items.push_back(nested(shape, dim + 1, column, next));
  }
  const std::size_t indent = opening.size() + static_cast<std::size_t>(dim);
  const std::size_t per_line =
      is_last ? std::max<std::size_t>(1, (line_width - indent) / (column.width + 2)) : 1;
  const std::string line_break =
      "," + std::string(static_cast<std::size_t>(std::max(shape.size() - dim - 1, 1)), '\n') +
      std::string(indent + 1, ' ');
  std::string text = "[" + items[0];
  for (std::size_t i = 1; i < items.size(); ++i) {
    text += (i % per_line == 0 ? line_break : ", ") + items[i];
  }
  return text + "]";
}

void add_suffix(std::string& text, const std::string& suffix) {
  const std::size_t last_line = text.size() - text.rfind('\n') + 1;  // as PyTorch counts it
  const bool fits = last_line + suffix.size() + 2 <= line_width;
  text += (fits ? ", " : ",\n" + std::string(opening.size(), ' ')) + suffix;
}

}  // namespace

std::string tensor_text(const Tensor& tensor) {
  const Shape& shape = tensor.shape;
  const bool empty = numel(shape) == 0;
  std::string text(opening);
  if (empty) {
    text += "[]";
    if (shape.size() != 1) add_suffix(text, "size=" + to_string(shape));
  } else {
    std::int64_t shown = 1;
    for (int dim = 0; dim < shape.size(); ++dim) shown *= shown_along(shape, dim);
    if (shown > max_shown) {
      refuse("output", "is required: even abridged, ", shape, " would print ", shown, " values");
    }
    std::vector<Range> box = runtime::whole_box(shape);
    std::vector<char> bytes;
    read_shown(tensor, box, 0, bytes);
    std::size_t next = 0;
    text += nested(shape, 0, element_column(tensor.dtype, bytes), next);
  }
  const DType dtype = tensor.dtype;
  const bool evident =
      dtype == DType::float32 ||
      (!empty && (dtype == DType::int64 || dtype == DType::boolean || dtype == DType::complex64));
  if (!evident) add_suffix(text, "dtype=torch." + to_string(dtype));
  return text + ")\n";
}

}  // namespace shardrand::cli
