#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shardrand/detail/gpus/names.hpp"
#include "shardrand/error.hpp"

namespace shardrand {
namespace detail {

/// PyTorch starts threads in groups (CUDA's thread blocks) of this size.
inline constexpr int thread_block_size = 256;

/// The minor versions of PyTorch 2 that have a row in detail/torch/releases.hpp.
inline constexpr int oldest_torch = 4;
inline constexpr int newest_torch = 16;

// Removes a leading number, or a leading `prefix` in any case, from `text`.
inline bool take_number(std::string_view& text, int& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc{};
}
inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  for (std::size_t i = 0; i < prefix.size(); ++i) {
    if (i == text.size() || lower_case(text[i]) != prefix[i]) return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

struct GpuAccess;
struct TorchAccess;

}  // namespace detail

/// The facts about a GPU that decide PyTorch's values on it.
class Gpu {
 public:
  /// The sizes are `multi_processor_count` and `max_threads_per_multi_processor` of
  /// `torch.cuda.get_device_properties()`.
  Gpu(Vendor vendor, int multiprocessors, int threads_per_multiprocessor)
      : vendor_(vendor), multiprocessors_(multiprocessors), threads_(threads_per_multiprocessor) {
    constexpr int limit = 8192;
    if (multiprocessors_ < 1 || multiprocessors_ > limit) {
      detail::refuse("gpu", "expected 1 to ", limit, " multiprocessors, got ", multiprocessors_);
    }
    if (threads_ < detail::thread_block_size || threads_ > limit) {
      detail::refuse("gpu", "expected ", detail::thread_block_size, " to ", limit,
                     " threads per multiprocessor, got ", threads_);
    }
  }

  /// One of `names()`, a name as the driver prints it, "nvidia:SMS:THREADS" or "amd:SMS:THREADS".
  static Gpu named(std::string_view name) {
    std::string_view rest = name;
    const bool is_nvidia = detail::take_prefix(rest, "nvidia:");
    if (!is_nvidia && !detail::take_prefix(rest, "amd:")) {
      const detail::KnownGpu& known = detail::gpu_named(name);
      Gpu gpu(known.vendor, known.multiprocessors, known.threads_per_multiprocessor);
      gpu.catalog_row_ = &known;
      return gpu;
    }
    int multiprocessors = 0;
    int threads = 0;
    if (!detail::take_number(rest, multiprocessors) || !detail::take_prefix(rest, ":") ||
        !detail::take_number(rest, threads) || !rest.empty()) {
      detail::refuse("gpu", "expected VENDOR:SMS:THREADS, like nvidia:132:2048, got ", name);
    }
    return {is_nvidia ? Vendor::nvidia : Vendor::amd, multiprocessors, threads};
  }

  static std::vector<std::string> names() {
    std::vector<std::string> names;
    for (const detail::KnownGpu& known : detail::known_gpus) names.emplace_back(known.name);
    return names;
  }

  [[nodiscard]] Vendor vendor() const { return vendor_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] int threads_per_multiprocessor() const { return threads_; }

  /// The most threads that PyTorch launches. Tensors up to this many elements get the same values
  /// on every GPU of this vendor that is at least as large.
  [[nodiscard]] std::int64_t wave() const {
    return std::int64_t{multiprocessors_} * (threads_ - threads_ % detail::thread_block_size);
  }

  friend bool operator==(const Gpu& a, const Gpu& b) {
    return a.vendor_ == b.vendor_ && a.multiprocessors_ == b.multiprocessors_ &&
           a.threads_ == b.threads_;
  }
  friend bool operator!=(const Gpu& a, const Gpu& b) { return !(a == b); }

 private:
  friend struct detail::GpuAccess;
  Vendor vendor_;
  int multiprocessors_;
  int threads_;
  const detail::KnownGpu* catalog_row_ = nullptr;
};

struct detail::GpuAccess {
  /// Null for a GPU that was given by its size.
  static const KnownGpu* catalog_row(const Gpu& gpu) { return gpu.catalog_row_; }
};

/// The PyTorch release whose rules apply. The default is 2.14, and stays so.
class Torch {
 public:
  Torch() = default;
  Torch(int major_version, int minor_version) : minor_(minor_version) {
    if (major_version != 2 || minor_ < detail::oldest_torch || minor_ > detail::newest_torch) {
      detail::refuse("torch", "expected a known version, from 2.", detail::oldest_torch,
                     " to the newest, 2.", detail::newest_torch, ", got ", major_version, ".",
                     minor_);
    }
  }

  /// "2.11", or anything that `torch.__version__` holds: "2.11.0+cu128".
  static Torch named(std::string_view name) {
    std::string_view rest = name;
    detail::take_prefix(rest, "v");
    int major_version = 0;
    int minor_version = 0;
    if (!detail::take_number(rest, major_version) || !detail::take_prefix(rest, ".") ||
        !detail::take_number(rest, minor_version) ||
        !(rest.empty() || rest[0] == '.' || rest[0] == '+')) {
      detail::refuse("torch", "expected a version like 2.14 or 2.11.0+cu128, got \"", name, "\"");
    }
    return {major_version, minor_version};
  }

  friend bool operator==(Torch a, Torch b) { return a.minor_ == b.minor_; }
  friend bool operator!=(Torch a, Torch b) { return !(a == b); }
  friend bool operator<(Torch a, Torch b) { return a.minor_ < b.minor_; }
  friend bool operator>(Torch a, Torch b) { return b < a; }
  friend bool operator<=(Torch a, Torch b) { return !(b < a); }
  friend bool operator>=(Torch a, Torch b) { return !(a < b); }
  friend std::string to_string(Torch torch);

 private:
  friend struct detail::TorchAccess;
  int minor_ = 14;
};

struct detail::TorchAccess {
  static int minor_version(Torch torch) { return torch.minor_; }
};

/// How logarithms, sines and the like are computed. docs/streams.md has the guarantees.
enum class Math : std::uint8_t {
  gpu,       ///< The GPU's own bits, wherever its hardware or an exact model of it is at hand.
  portable,  ///< IEEE arithmetic only: close, faster on a CPU, and the same on every back end.
};

/// Whose numbers to produce. Any back end produces any profile.
struct Profile {
  // NOLINTNEXTLINE(google-explicit-constructor): a GPU is all that most callers need to name.
  Profile(const Gpu& its_gpu, Torch its_torch = {}, Math its_math = Math::gpu)
      : gpu(its_gpu), torch(its_torch), math(its_math) {}
  Profile(const Gpu& its_gpu, Math its_math) : Profile(its_gpu, {}, its_math) {}

  Gpu gpu;
  Torch torch;
  Math math;
};

inline std::string to_string(Torch torch) { return "2." + std::to_string(torch.minor_); }
inline std::string to_string(Vendor vendor) { return vendor == Vendor::amd ? "amd" : "nvidia"; }
inline std::string to_string(Math math) { return math == Math::gpu ? "gpu" : "portable"; }

/// In the form that `Gpu::named` reads: "nvidia:132:2048".
inline std::string to_string(const Gpu& gpu) {
  return to_string(gpu.vendor()) + ":" + std::to_string(gpu.multiprocessors()) + ":" +
         std::to_string(gpu.threads_per_multiprocessor());
}

}  // namespace shardrand
