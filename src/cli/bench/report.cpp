#include "bench/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "device_text.hpp"
#include "json.hpp"

namespace shardrand::cli {
namespace {

using Cells = std::vector<std::string>;

constexpr double wide_spread = 0.1;

bool is_noisy(const instruments::Timing& timing) { return timing.spread > wide_spread; }

/// Such a fill ends before its bytes have reached memory, so it says nothing of bandwidth.
bool fits_in_cache(const Report& report, const Race& race) {
  return race.bytes <= report.device.cache_bytes;
}

/// From the cold timing.
std::optional<double> bandwidth(const Report& report, const Race& race, const Result& result) {
  if (fits_in_cache(report, race)) return std::nullopt;
  return race.bytes_per_second(result.timings.cold);
}

std::optional<double> share_of_peak(const Report& report, const Race& race, const Result& result) {
  const std::optional<double> reached = bandwidth(report, race, result);
  if (!reached || !report.device.peak_bytes_per_second) return std::nullopt;
  return *reached / *report.device.peak_bytes_per_second;
}

Cells warnings(const Report& report) {
  std::size_t noisy = 0;
  std::size_t all = 0;
  for (const Race& race : report.races) {
    for (const Result& result : race.results) {
      for (const instruments::Timing& timing : {result.timings.hot, result.timings.cold}) {
        noisy += is_noisy(timing) ? 1U : 0U;
        ++all;
      }
    }
  }
  if (noisy == 0) return {};
  return {
      fmt::format("{} of {} timings spread by over {:.0f}%: the device is busy, its clocks are "
                  "moving, or the call is too short to time alone",
                  noisy, all, 100 * wide_spread)};
}

/// Three digits, and no exponent.
std::string figure(double value) {
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3;
  return fmt::format("{:.{}f}", value, decimals);
}

const char* mark(const instruments::Timing& timing) { return is_noisy(timing) ? "!" : " "; }

std::string elements_text(std::int64_t count) {
  int power = 0;
  while (count >> (power + 1) != 0) ++power;
  const bool is_round = power >= 10 && count == std::int64_t{1} << power;
  return is_round ? fmt::format("2^{}", power) : fmt::to_string(count);
}

std::string peer_cell(const Race& race, const std::string& name) {
  const instruments::Timings& ours = race.results[0].timings;
  for (const auto& [its_name, theirs] : race.results) {
    if (its_name != name) continue;
    if (name == graph_name) return figure(theirs.hot.seconds * 1e6) + mark(theirs.hot);
    return fmt::format("{}x{} {:>5}x{}", figure(theirs.hot.seconds / ours.hot.seconds),
                       mark(theirs.hot), figure(theirs.cold.seconds / ours.cold.seconds),
                       mark(theirs.cold));
  }
  return "- ";
}

Cells heading(const Report& report, const Cells& peers) {
  Cells cells{"case",      "dtype",   "elements", "hot us",    "spread ",
              "Gvalues/s", "cold us", "spread ",  "Gvalues/s", "GB/s"};
  if (report.device.peak_bytes_per_second) cells.emplace_back("of peak");
  for (const std::string& peer : peers) {
    cells.push_back(peer == graph_name ? "graph us " : "vs " + peer + " ");
  }
  return cells;
}

Cells row_of(const Report& report, const Race& race, const Cells& peers) {
  const Result& ours = race.results[0];
  Cells cells{race.name, race.dtype, elements_text(race.elements)};
  for (const instruments::Timing& timing : {ours.timings.hot, ours.timings.cold}) {
    cells.insert(cells.end(), {figure(timing.seconds * 1e6),
                               fmt::format("{:.0f}%{}", 100 * timing.spread, mark(timing)),
                               figure(race.values_per_second(timing) / 1e9)});
  }
  const std::optional<double> reached = bandwidth(report, race, ours);
  cells.push_back(reached ? figure(*reached / 1e9) : "cached");
  if (report.device.peak_bytes_per_second) {
    const std::optional<double> share = share_of_peak(report, race, ours);
    cells.push_back(share ? fmt::format("{:.0f}%", 100 * *share) : "-");
  }
  for (const std::string& peer : peers) cells.push_back(peer_cell(race, peer));
  return cells;
}

std::string aligned(const std::vector<Cells>& rows) {
  constexpr std::size_t word_columns = 2;
  std::vector<std::size_t> widths(rows[0].size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += (i < word_columns ? row[i] + padding : padding + row[i]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1) += "\n";
  }
  return text;
}

Json timing_json(const Race& race, const instruments::Timing& timing) {
  return {{"values_per_second", race.values_per_second(timing)},
          {"seconds", timing.seconds},
          {"spread", timing.spread}};
}

Json result_json(const Report& report, const Race& race, const Result& result) {
  Json json{{"name", result.name}, {"case", race.name},   {"sampler", race.sampler},
            {"dtype", race.dtype}, {"shape", race.shape}, {"elements", race.elements},
            {"bytes", race.bytes}};
  json.update(timing_json(race, result.timings.hot));
  json["cold"] = timing_json(race, result.timings.cold);
  json["rounds"] = result.timings.rounds;
  json["bytes_per_second"] = or_null(bandwidth(report, race, result));
  json["share_of_peak"] = or_null(share_of_peak(report, race, result));
  return json;
}

}  // namespace

std::vector<std::string> Report::names() const {
  Cells found;
  for (const Race& race : races) {
    for (const Result& result : race.results) {
      if (std::count(found.begin(), found.end(), result.name) == 0) found.push_back(result.name);
    }
  }
  return found;
}

std::string report_table(const Report& report) {
  Cells peers = report.names();
  peers.erase(peers.begin());
  std::vector<Cells> rows{heading(report, peers)};
  for (const Race& race : report.races) rows.push_back(row_of(report, race, peers));

  std::string text = fmt::format("shardrand " SHARDRAND_RELEASE
                                 ", drawing the values of {}\n{}\n{}\n"
                                 "Medians of one call. Hot is back to back; cold is alone, after a "
                                 "cache flush, and gives GB/s.\n"
                                 "A spread is the interquartile range; ! marks a wide one. \"vs\" "
                                 "is our speed over the peer's,\n"
                                 "hot and then cold.\n",
                                 report.profile, device_text(report.device), aligned(rows));
  for (const std::string& note : report.notes) text += note + "\n";
  for (const std::string& warning : warnings(report)) text += "warning: " + warning + "\n";
  return text;
}

std::string report_json(const Report& report) {
  const instruments::DeviceFacts& device = report.device;
  Json results = Json::array();
  for (const Race& race : report.races) {
    for (const Result& result : race.results) results.push_back(result_json(report, race, result));
  }
  const Json facts{{"backend", device.backend},
                   {"name", device.name},
                   {"software", device.software},
                   {"gpu", or_null(device.gpu)},
                   {"threads", or_null(device.threads)},
                   {"clock_hertz", or_null(device.clock_hertz)},
                   {"memory_clock_hertz", or_null(device.memory_clock_hertz)},
                   {"peak_bytes_per_second", or_null(device.peak_bytes_per_second)},
                   {"cache_bytes", device.cache_bytes}};
  return json_text({{"version", SHARDRAND_RELEASE},
                    {"device", facts},
                    {"gpu", report.profile},
                    {"notes", report.notes},
                    {"warnings", warnings(report)},
                    {"results", results}}) +
         "\n";
}

}  // namespace shardrand::cli
