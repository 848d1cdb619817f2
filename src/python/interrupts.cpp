#include "interrupts.hpp"

#include <cstddef>
#include <cstring>
#include <memory>

#include "cpu/parallel.hpp"

namespace nb = nanobind;

namespace shardrand::python {
namespace {

/// One thread takes at most some tenths of a second for this many elements.
constexpr std::int64_t most_quick_elements = 1 << 22;

}  // namespace

void check_signals() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void run_interruptibly(std::int64_t elements, const std::function<void()>& work) {
  if (elements <= most_quick_elements) return work();
  std::atomic<bool> cancelled{false};
  // Its destructor waits for the work to end.
  std::future<void> done = std::async(std::launch::async | std::launch::deferred, [&] {
    const detail::Cancellation cancellation(&cancelled);
    work();
  });
  try {
    wait_for(done);
  } catch (...) {
    cancelled = true;
    throw;
  }
}

void randperm_interruptibly(const Cpu& cpu, Generator& generator, const View& out) {
  if (out.shape().size() != 1 || out.shape()[0] <= most_quick_elements) {
    return randperm(cpu, generator, out);
  }
  const std::int64_t length = out.shape()[0];
  const auto size = static_cast<std::int64_t>(size_of(out.dtype()));
  Generator moved = generator;
  skip_randperm(moved, out.dtype(), length);
  const auto elements = wait_interruptibly([=, own = generator, dtype = out.dtype()]() mutable {
    std::unique_ptr<std::byte[]> memory(new std::byte[static_cast<std::size_t>(length * size)]);
    randperm(cpu, own, {memory.get(), dtype, {length}});
    return memory;
  });
  const std::int64_t run = out.strides()[0] == 1 ? most_quick_elements : 1;
  for (std::int64_t i = 0; i < length; i += run) {
    if (i % most_quick_elements == 0) check_signals();
    std::memcpy(static_cast<std::byte*>(out.data()) + i * out.strides()[0] * size,
                elements.get() + i * size,
                static_cast<std::size_t>(detail::minimum(run, length - i) * size));
  }
  generator = moved;
}

}  // namespace shardrand::python
