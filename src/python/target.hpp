#pragma once

#include <functional>

#include "bindings.hpp"
#include "runtime/backend.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/keys.hpp"

namespace shardrand::python {

/// Memory that Python lends to an op, and the device that it is on.
template <class AnyView>
struct Borrowed {
  AnyView view;
  std::optional<Vendor> vendor;          // none for the host
  std::optional<int> device;             // none if only the address tells
  nanobind::ndarray<nanobind::ro> loan;  // keeps an exported array alive, and from being resized
};
using Target = Borrowed<View>;
using Input = Borrowed<ConstView>;

/// The memory of a DLPack capsule or a buffer, never a copy of it. Errors name its owner's `type`.
Target borrow(nanobind::handle array, const std::string& type);

/// Likewise, to read. Errors are about `subject`.
Input borrow_input(nanobind::handle array, const std::string& type, const std::string& subject);

// These touch no Python object. On a GPU the work is only enqueued on `stream`.

runtime::Backend backend_of(const Target& target, int threads, std::uintptr_t stream);

/// Refuses memory on another device than the target's.
void require_beside(const Target& target, const char* subject, const Input& input);

/// Refuses an array that does not hold row-major pairs of uint64.
KeyBatch key_batch(const Input& keys);

/// Calls `work` with the back end that the target's memory belongs to.
void run_on(const Target& target, const std::vector<const Input*>& inputs, int threads,
            std::uintptr_t stream, const std::function<void(const runtime::Backend&)>& work);
void fill(const Draw& draw, const Target& target, int threads, std::uintptr_t stream,
          const std::vector<const Input*>& inputs);
void fill_list(const std::vector<const Draw*>& draws, const std::vector<const Target*>& targets,
               int threads, std::uintptr_t stream);

}  // namespace shardrand::python
