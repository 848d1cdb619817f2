// Compares two traces of `shardrand.torch.mode`, a draw at a time.
#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "commands.hpp"
#include "io/text.hpp"
#include "json.hpp"
#include "output_file.hpp"
#include "trace_comparison.hpp"

namespace shardrand::cli {
namespace {

struct Uncompared {
  std::int64_t number;  // from 1
  TraceLine line;
  const char* reason;
};

struct Outcome {
  std::int64_t draws = 0;  // that come before any difference
  TraceLine a, b;          // the draws that differ
  std::vector<Cause> differences;
  std::vector<Uncompared> uncompared;

  [[nodiscard]] bool agree() const {
    return draws > 0 && differences.empty() && uncompared.empty();
  }
};

Outcome compare_traces(Trace first, Trace second) {
  for (Outcome outcome;; ++outcome.draws) {
    outcome.a = first.next_draw();
    outcome.b = second.next_draw();
    if (outcome.a.is_null() && outcome.b.is_null()) return outcome;
    const auto [differences, why_unknown] = compare(outcome.a, outcome.b);
    outcome.differences = differences;
    if (!differences.empty()) return outcome;
    if (why_unknown != nullptr)
      outcome.uncompared.push_back({outcome.draws + 1, outcome.a, why_unknown});
  }
}

std::string text_of(const TraceLine& value) {
  return io::printable(value.is_string() ? value.get<std::string>() : value.dump());
}

std::string describe(const TraceLine& draw) {
  if (draw.is_null()) return "no more draws";
  const auto shown = [&](const char* name) { return text_of(member_of(draw, name)); };
  std::string text = fmt::format("{} {} {}, seed {}, offset {}", shown("op"), shown("dtype"),
                                 shown("shape"), shown("seed"), shown("offset"));
  if (!member_of(draw, "file").is_null()) text += ", at " + shown("file") + ":" + shown("line");
  return text;
}

std::string as_text(const Outcome& outcome) {
  const auto& [draws, a, b, differences, uncompared] = outcome;
  if (outcome.agree()) return fmt::format("The traces agree. Draws in each: {}.\n", draws);
  std::string text;
  if (!differences.empty()) {
    text = fmt::format("Draw {} differs: {}.\n  A: {}\n  B: {}\n", draws + 1,
                       differences[0].explanation, describe(a), describe(b));
  } else if (draws == 0) {
    text = "Nothing was compared: neither trace holds a draw.\n";
  } else {
    text = fmt::format("{} of {} draws were not compared. The others are equal.\n",
                       uncompared.size(), draws);
  }
  for (const Cause& cause : differences) {
    if (a.is_null() || b.is_null()) break;
    text += fmt::format("  {}: {} in A, {} in B\n", cause.member, text_of(value_of(a, cause)),
                        text_of(value_of(b, cause)));
  }
  constexpr std::size_t most_shown = 8;
  for (std::size_t i = 0; i < std::min(uncompared.size(), most_shown); ++i) {
    text += fmt::format("Draw {} was not compared: {}.\n  A: {}\n", uncompared[i].number,
                        uncompared[i].reason, describe(uncompared[i].line));
  }
  return text;
}

std::string as_json(const Outcome& outcome) {
  Json members = Json::array();
  for (const Cause& cause : outcome.differences) members.push_back(cause.member);
  // An empty list means that the traces agree.
  if (members.empty() && !outcome.agree())
    members.push_back(outcome.draws == 0 ? "empty" : "uncompared");
  Json uncompared = Json::array();
  for (const auto& [number, line, reason] : outcome.uncompared) {
    uncompared.push_back({{"draw", number}, {"reason", reason}});
  }
  return json_text({{"alike", outcome.draws},
                    {"differences", members},
                    {"uncompared", uncompared},
                    {"a", Json(outcome.a)},
                    {"b", Json(outcome.b)}}) +
         "\n";
}

}  // namespace

void run_diff(const Options& options) {
  const Outcome outcome = compare_traces({"A", options.text("A")}, {"B", options.text("B")});
  print(options.has("json") ? as_json(outcome) : as_text(outcome));
  if (outcome.agree()) return;
  throw std::runtime_error(outcome.differences.empty() ? "the traces are not known to be equal"
                                                       : "the traces differ");
}

}  // namespace shardrand::cli
