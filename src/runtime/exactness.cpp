#include "runtime/exactness.hpp"

#include <algorithm>

namespace shardrand::runtime {
namespace {

/// For the distributions that call a special function. docs/streams.md has the bounds.
constexpr std::pair<std::string_view, std::string_view> special_function_errors[] = {
    {"Normal", "2e-6 times std, before rounding to the dtype"},
    {"Exponential", "the last bits of a logarithm"},
    {"LogNormal", "the last bits of a normal, and of its exponential"},
    {"Cauchy", "the last bits of a tangent, and more far out in the tails"},
    {"Geometric", "a count may be one off"},
};

}  // namespace

std::optional<std::string_view> tolerance_of(const Draw& draw, const Profile& profile,
                                             std::optional<Vendor> backend) {
  const std::string_view name = detail::distribution_of(draw);
  const DType part = detail::facts(draw.dtype()).part;
  if (detail::plan_of(draw).sections().mapping.is_keyed()) {
    if (name == "Normal") return "epsilon times (|mean| + 8 std)";
    return std::nullopt;
  }
  const Vendor vendor = profile.gpu.vendor();
  if (profile.math == Math::gpu && backend == vendor) return std::nullopt;
  if (vendor == Vendor::amd && name == "Uniform" && part == DType::float16) {
    return "rarely one step of float16";
  }
  const bool has_model = profile.math == Math::gpu && vendor == Vendor::nvidia &&
                         !(name == "Geometric" && part == DType::float64);
  for (const auto& [distribution, error] : special_function_errors) {
    if (distribution == name && !has_model) return error;
  }
  return std::nullopt;
}

std::vector<std::string_view> inferred_sizes(const Gpu& gpu) {
  using detail::Inferred;
  const detail::KnownGpu* known = detail::GpuAccess::catalog_row(gpu);
  const auto is_inferred = [=](Inferred size) {
    return known != nullptr && (known->inferred == size || known->inferred == Inferred::both);
  };
  std::vector<std::string_view> sizes;
  if (is_inferred(Inferred::count)) sizes.emplace_back("multiprocessors");
  if (is_inferred(Inferred::threads)) sizes.emplace_back("threads_per_multiprocessor");
  return sizes;
}

Gpu smallest_gpu() {
  static const Gpu smallest = [] {
    Gpu least = Gpu::named("h100-sxm");
    for (const detail::KnownGpu& known : detail::known_gpus) {
      const Gpu gpu(Vendor::nvidia, known.multiprocessors, known.threads_per_multiprocessor);
      if (gpu.wave() < least.wave()) least = gpu;
    }
    return least;
  }();
  return smallest;
}

bool depends_on_gpu_size(const detail::Plan& plan) {
  const detail::Sections& sections = plan.sections();
  if (plan.numel() == 0 || !sections.launch_size.follows_gpu) return false;
  // Every GPU gives the first indices to the same threads, until the smallest one runs out of them.
  const auto first_plane =
      sections.mapping.with_threads(static_cast<std::uint32_t>(smallest_gpu().wave()));
  const auto last = static_cast<detail::Index>(plan.numel()) * plan.parts() - 1;
  return sections.split.rows > 1 ||
         plan.selection().index_of(last) >=
             detail::Index{first_plane.slots()} * first_plane.neighbours();
}

}  // namespace shardrand::runtime
