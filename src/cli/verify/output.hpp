#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "instruments/device.hpp"
#include "shardrand/cpu.hpp"
#include "verify/checks.hpp"
#include "verify/values.hpp"

// What a device wrote, and whether that is right.
namespace shardrand::cli {

inline std::optional<Vendor> vendor_of(const instruments::Device& device) {
  const std::optional<std::string>& gpu = device.facts().gpu;
  return gpu ? std::optional(Gpu::named(*gpu).vendor()) : std::nullopt;
}

/// A GPU answers to the CPU back end, and that to the scalar code.
inline Bytes reference_for(const instruments::Device& device, const Draw& draw) {
  if (!device.facts().gpu) return scalar_bytes(draw);
  Bytes bytes(bytes_of(draw));
  fill(Cpu{}, draw, {bytes.data(), draw.dtype(), draw.shape()});
  return bytes;
}

/// A draw's memory on a device, between guards that no fill may touch.
class Output {
 public:
  /// It starts `shift` elements past an aligned address.
  Output(instruments::Device& device, const Draw& draw, std::size_t shift = 0)
      : device_(device),
        draw_(draw),
        start_(guard_size + shift * size_of(draw.dtype())),
        size_(start_ + bytes_of(draw) + guard_size),
        memory_(device.allocate(size_)) {
    device.set_bytes(memory_.get(), filler, size_);
  }

  [[nodiscard]] View view() const {
    return {static_cast<char*>(memory_.get()) + start_, draw_.dtype(), draw_.shape()};
  }

  [[nodiscard]] Bytes read() const {
    Bytes bytes(size_);
    device_.read(bytes.data(), memory_.get(), size_);
    const auto first = bytes.begin() + static_cast<std::ptrdiff_t>(start_);
    const auto end = bytes.end() - guard_size;
    const auto is_written = [](unsigned char byte) { return byte != filler; };
    if (std::any_of(bytes.begin(), first, is_written)) fail("it wrote before its first element");
    if (std::any_of(end, bytes.end(), is_written)) fail("it wrote past its last element");
    return {first, end};
  }

  /// Returns the values.
  Bytes require_values_of(const Draw& draw, Agreement agreement = Agreement::exact) const {
    Bytes actual = read();
    const auto difference = first_difference(draw, actual, reference_for(device_, draw), agreement);
    if (difference) fail("{}", *difference);
    return actual;
  }

 private:
  static constexpr std::size_t guard_size = 256;
  static constexpr unsigned char filler = 0xA5;

  instruments::Device& device_;
  Draw draw_;
  std::size_t start_, size_;
  std::shared_ptr<void> memory_;
};

/// Adds the command that draws it to whatever goes wrong.
inline void in_draw(const instruments::Device& device, const std::string& command,
                    const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    fail("{}\nin: shardrand {} --backend {}", error.what(), command, device.facts().backend);
  }
}

}  // namespace shardrand::cli
