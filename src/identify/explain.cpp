#include "identify/explain.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "identify/confirm.hpp"

namespace shardrand::identify {
namespace {

bool draw_alike(const Gpu& a, const Gpu& b) {
  return a.vendor() == b.vendor() && a.wave() == b.wave();
}

Gpu with_wave(Vendor vendor, std::int64_t wave) {
  return {vendor, static_cast<int>(wave / detail::thread_block_size), detail::thread_block_size};
}

/// Twice the largest wave of today.
constexpr std::int64_t largest_wave = 5 << 18;

class Explainer {
 public:
  Explainer(const InputTensor& tensor, const Request& request, const Search& search, const Hit& hit)
      : request_(request),
        search_(search),
        hit_(hit),
        zeroed_rows_(tensor.zeroed_rows),
        witnesses_(search.witnesses().spread_over(tensor)),
        confirmer_(tensor, witnesses_.guess(), request) {}

  [[nodiscard]] std::vector<Match> matches_on(const std::vector<Gpu>& gpus) const {
    std::vector<Suspect> suspects;
    for (const Layout& layout : search_.layouts()) {
      for (const Gpu& gpu : gpus) {
        if (auto found = suspect(layout, gpu)) suspects.push_back(std::move(*found));
      }
    }
    std::vector<Match> matches = confirm(suspects, true);
    if (matches.empty()) matches = confirm(suspects, false);
    std::stable_sort(matches.begin(), matches.end(), [](const Match& a, const Match& b) {
      return a.call.state.offset < b.call.state.offset;
    });
    return matches;
  }

  /// GPUs of any size, whether or not they are known, on which the hit gives the witnesses.
  [[nodiscard]] std::vector<Gpu> sizes_that_fit() const {
    for (std::int64_t wave = detail::thread_block_size; wave <= largest_wave;
         wave += detail::thread_block_size) {
      const Located located = locate(*hit_.layout, with_wave(Vendor::nvidia, wave));
      if (!witnesses_.agree_with(located.words, hit_.candidate)) continue;
      return {with_wave(Vendor::nvidia, wave), with_wave(Vendor::amd, wave)};
    }
    return {};
  }

 private:
  /// A call that gives the witnesses' values.
  struct Suspect {
    const Layout* layout;
    Gpu gpu;
    std::uint64_t offset;
    std::vector<Words> words;
  };

  [[nodiscard]] Located locate(const Layout& layout, const Gpu& gpu) const {
    return witnesses_.locate(draw_of(search_.call(layout, gpu)));
  }

  [[nodiscard]] std::optional<Suspect> suspect(const Layout& layout, const Gpu& gpu) const {
    Located located = locate(layout, gpu);
    if (hit_.candidate.block < located.first_block) return std::nullopt;
    const std::uint64_t offset = 4 * (hit_.candidate.block - located.first_block);
    const io::Span wanted = request_.offsets.value_or(io::Span{0, UINT64_MAX});
    if (offset < wanted.first || offset > wanted.last) return std::nullopt;
    if (!witnesses_.agree_with(located.words, hit_.candidate)) return std::nullopt;
    return Suspect{&layout, gpu, offset, std::move(located.words)};
  }

  [[nodiscard]] bool shows_wave(const Suspect& suspect) const {
    const std::vector<Words> on_larger =
        locate(*suspect.layout, Gpu(suspect.gpu.vendor(), 8192, 8192)).words;
    return on_larger < suspect.words || suspect.words < on_larger;
  }

  [[nodiscard]] std::vector<Match> confirm(const std::vector<Suspect>& suspects, bool exact) const {
    // Calls that take all the witnesses from the same words draw the same tensor.
    std::map<std::pair<Vendor, std::vector<Words>>, std::optional<Confirmed>> verdicts;
    std::map<std::pair<const Layout*, std::uint64_t>, Match> matches;
    for (const Suspect& suspect : suspects) {
      Call call = search_.call(*suspect.layout, suspect.gpu, {hit_.candidate.seed, suspect.offset});
      const auto [entry, is_new] = verdicts.try_emplace({suspect.gpu.vendor(), suspect.words});
      std::optional<Confirmed>& verdict = entry->second;
      if (is_new) verdict = exact ? confirmer_.exact(call) : confirmer_.close(call);
      if (!verdict) continue;
      call.parameters = verdict->parameters;
      call.dtype = verdict->dtype;
      const Match first{call, exact, verdict->largest_error, {}, shows_wave(suspect), zeroed_rows_};
      Match& match = matches.try_emplace({suspect.layout, suspect.offset}, first).first->second;
      for (const detail::KnownGpu& known : detail::known_gpus) {
        const Gpu gpu(known.vendor, known.multiprocessors, known.threads_per_multiprocessor);
        if (draw_alike(gpu, suspect.gpu)) match.gpus.emplace_back(known.name);
      }
    }
    std::vector<Match> found;
    found.reserve(matches.size());
    for (auto& [where, match] : matches) found.push_back(std::move(match));
    return found;
  }

  const Request& request_;
  const Search& search_;
  Hit hit_;
  std::vector<std::int64_t> zeroed_rows_;
  Witnesses witnesses_;
  Confirmer confirmer_;
};

}  // namespace

std::vector<Gpu> gpus_to_try(const Request& request) {
  if (request.gpu) return {*request.gpu};
  std::vector<Gpu> gpus{Gpu::named("h100-sxm")};  // a match's call has the first that fits
  for (const std::string& name : Gpu::names()) {
    const Gpu gpu = Gpu::named(name);
    const auto is_alike = [&](const Gpu& other) { return draw_alike(gpu, other); };
    if (std::none_of(gpus.begin(), gpus.end(), is_alike)) gpus.push_back(gpu);
  }
  return gpus;
}

std::vector<Match> explain(const InputTensor& tensor, const Request& request, const Search& search,
                           const Hit& hit) {
  const Explainer explainer(tensor, request, search, hit);
  std::vector<Match> matches = explainer.matches_on(gpus_to_try(request));
  const auto are_exact = [](const std::vector<Match>& found) {
    return !found.empty() && found[0].exact;
  };
  if (are_exact(matches) || request.gpu || !search.witnesses().are_plenty()) return matches;
  std::vector<Match> unlisted = explainer.matches_on(explainer.sizes_that_fit());
  return matches.empty() || are_exact(unlisted) ? unlisted : matches;
}

}  // namespace shardrand::identify
