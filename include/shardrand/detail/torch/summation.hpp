#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/detail/values/convert.hpp"

// The orders in which PyTorch's CUDA kernels add up a row of weights. Every sum is rounded to the
// weights' dtype, so the order decides the bits.
namespace shardrand::detail {

template <class Element>
class Summation {
 public:
  using Real = std::conditional_t<std::is_same_v<Element, double>, double, float>;

  static Real rounded(Real x) { return number_cast<Real>(number_cast<Element>(x)); }

  /// CUB scans one row in tiles of this many threads and items. The order is fixed for three tiles.
  /// A fourth adds up whichever totals the others have published by then.
  static constexpr std::size_t cub_threads = 128, cub_items = 60 / sizeof(Element);
  static constexpr std::size_t longest_fixed_row = 3 * cub_threads * cub_items;

  /// One thread block takes the row: first each thread, then each warp, then the warps.
  static Real total(const std::vector<Real>& row) {
    const std::size_t threads = std::min<std::size_t>(1024, ceil_div(row.size(), warp) * warp);
    Real of_threads[1024];
    std::fill_n(of_threads, threads, 0);
    for (std::size_t first = 0; first < row.size(); first += threads) {
      const std::size_t count = minimum(threads, row.size() - first);
      for (std::size_t i = 0; i < count; ++i) add_to(of_threads[i], row[first + i]);
    }
    if (threads == warp) return by_halves(of_threads);
    Real of_warps[warp] = {};
    for (std::size_t i = 0; i < threads / warp; ++i) of_warps[i] = by_halves(of_threads + i * warp);
    return by_halves(of_warps);
  }

  /// The running sums of one of several rows: Sklansky's scan, a chunk at a time.
  static void scan_among(std::size_t rows, std::vector<Real>& row) {
    const int balance = 9 + ceil_log2(row.size()) - ceil_log2(rows);
    const std::size_t size = std::size_t{2} << (balance < 0 ? 9 : std::clamp(balance / 2, 4, 9));
    for (std::size_t first = 0; first < row.size(); first += size) {
      Real* const chunk = &row[first];
      const std::size_t count = minimum(size, row.size() - first);
      if (first > 0) add_to(chunk[0], chunk[-1]);
      sklansky<1>(chunk, count);
    }
  }

  /// The running sums of a lone row of up to `longest_fixed_row`.
  static void scan_alone(std::vector<Real>& row) {
    const std::size_t tile = cub_threads * cub_items;
    const std::size_t width = row.size();
    row.resize(ceil_div(width, tile) * tile);
    Real before = 0;
    for (std::size_t first = 0; first < width; first += tile) {
      add_to(before, scan_tile(&row[first], cub_threads, cub_items, before, in_turn));
    }
    row.resize(width);
  }

  /// The running sums of a lone row under `torch.use_deterministic_algorithms(True)`. Each
  /// multiprocessor has a run of tiles, and starts from the totals of the runs before it.
  static void scan_deterministically(std::size_t multiprocessors, std::vector<Real>& row) {
    constexpr bool is_wide = std::is_same_v<Element, double>;
    constexpr std::size_t threads = is_wide ? 256 : 512, items = 16, tile = threads * items;
    constexpr Order of_thread = is_wide ? in_turn : by_neighbours;
    const auto of_thread_block = [](const auto& of_each_thread) {
      Real sum = 0;
      for (std::size_t i = 0; i < threads; i += warp) {
        add_to(sum, by_neighbours(&of_each_thread[i], warp, 1));
      }
      return sum;
    };
    const std::size_t width = row.size();
    const std::size_t tiles = ceil_div(width, tile);
    const std::size_t run = ceil_div(tiles, multiprocessors);
    row.resize(tiles * tile);
    Real of_runs[threads] = {};
    Real before = 0;
    for (std::size_t i = 0; i < tiles; ++i) {
      if (i % run == 0) before = of_thread_block(of_runs);
      Real columns[threads];
      for (std::size_t t = 0; t < threads; ++t) {
        columns[t] = of_thread(&row[i * tile + t], items, threads);
      }
      add_to(of_runs[i / run % threads], of_thread_block(columns));
      add_to(before, scan_tile(&row[i * tile], threads, items, before, of_thread));
    }
    row.resize(width);
  }

 private:
  static constexpr std::size_t warp = 32;
  using Order = Real (*)(const Real* first, std::size_t count, std::size_t step);

  static void add_to(Real& sum, Real x) { sum = rounded(sum + x); }

  static int ceil_log2(std::size_t n) {
    int bits = 0;
    while ((std::size_t{1} << bits) < n) ++bits;
    return bits;
  }

  static Real in_turn(const Real* first, std::size_t count, std::size_t step) {
    Real sum = 0;
    for (std::size_t i = 0; i < count; ++i) add_to(sum, first[i * step]);
    return sum;
  }

  /// `count` is a power of two, up to a warp.
  static Real by_neighbours(const Real* first, std::size_t count, std::size_t step) {
    Real sums[warp] = {};
    for (std::size_t i = 0; i < count; ++i) sums[i] = first[i * step];
    for (count /= 2; count > 0; count /= 2) {
      for (std::size_t i = 0; i < count; ++i) sums[i] = rounded(sums[2 * i] + sums[2 * i + 1]);
    }
    return sums[0];
  }

  static Real by_halves(Real* lanes) {
    for (std::size_t half = warp / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) add_to(lanes[i], lanes[half + i]);
    }
    return lanes[0];
  }

  /// Each second span adds the last sum of the span before it. A constant span lets loops unroll.
  template <std::size_t Span>
  static void sklansky(Real* sums, std::size_t count) {
    std::size_t first = Span;
    const auto add_to_span = [&](std::size_t length) {
      const Real before = sums[first - 1];
      for (std::size_t i = 0; i < length; ++i) add_to(sums[first + i], before);
    };
    for (; first + Span <= count; first += 2 * Span) add_to_span(Span);
    if (first < count) add_to_span(count - first);
    if constexpr (Span < 512) {
      if (2 * Span < count) sklansky<2 * Span>(sums, count);
    }
  }

  /// Turns a tile into running sums that follow `before`, and returns its own total.
  static Real scan_tile(Real* tile, std::size_t threads, std::size_t items, Real before,
                        Order of_thread) {
    Real of_warps = 0;
    for (std::size_t first = 0; first < threads; first += warp, tile += warp * items) {
      Real lanes[1 + warp] = {};  // each holds the sum of the lanes before it
      for (std::size_t i = 0; i < warp; ++i) lanes[1 + i] = of_thread(tile + i * items, items, 1);
      for (std::size_t back = 1; back < warp; back *= 2) {
        for (std::size_t i = warp; i > back; --i) add_to(lanes[i], lanes[i - back]);
      }
      for (std::size_t i = 0; i < warp; ++i) {
        Real sum = rounded(before + rounded(of_warps + lanes[i]));
        for (Real* item = tile + i * items; item < tile + (i + 1) * items; ++item) {
          *item = sum = rounded(sum + *item);
        }
      }
      add_to(of_warps, lanes[warp]);
    }
    return of_warps;
  }
};

}  // namespace shardrand::detail
