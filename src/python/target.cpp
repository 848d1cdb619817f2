#include "target.hpp"

#include "interrupts.hpp"
#include "io/dtypes.hpp"

namespace shardrand::python {
namespace {

DType dtype_from(nb::dlpack::dtype type, const std::string& subject) {
  for (const io::DTypeRow& row : io::dtype_table) {
    const bool same_kind = row.dlpack == io::DLPackCode{type.code};
    if (same_kind && 8 * size_of(row.dtype) == type.bits && type.lanes == 1) return row.dtype;
  }
  detail::refuse(subject, "expected a dtype that PyTorch draws, got DLPack type code ", type.code,
                 " with ", type.bits, " bits");
}

std::optional<Vendor> vendor_from(int device_type, const std::string& subject) {
  switch (device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value: return std::nullopt;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return Vendor::nvidia;
    case nb::device::rocm::value: return Vendor::amd;
    default:
      detail::refuse(subject, "expected CPU, CUDA or ROCm memory, got DLPack device type ",
                     device_type);
  }
}

/// Checks what nanobind does not, in the fields that start a DLManagedTensorVersioned.
void require_original(nb::handle capsule, const std::string& type) {
  struct Header {
    std::uint32_t major, minor;
    void *manager, *deleter;
    std::uint64_t flags;
  };
  constexpr const char* name = "dltensor_versioned";
  constexpr std::uint64_t is_copied = 2;
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return;
  const auto& header = *static_cast<const Header*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (header.major != 1) detail::refuse("out", "expected DLPack 1, got version ", header.major);
  if ((header.flags & is_copied) != 0) {
    detail::refuse("out", "expected the memory of a ", type, ", got a copy of it");
  }
}

nb::ndarray<nb::ro> loan_of(nb::handle array, const std::string& type, const std::string& subject) {
  constexpr bool may_copy = false;
  nb::ndarray<nb::ro> loan;
  if (array.is_none() || !nb::try_cast(array, loan, may_copy)) {
    const std::string message =
        subject + ": expected a DLPack or buffer object of numbers in native byte order, got " +
        type;
    throw nb::type_error(message.c_str());
  }
  return loan;
}

template <class AnyView>
Borrowed<AnyView> described(const nb::ndarray<nb::ro>& loan, const std::string& subject) {
  const auto dims = [&](const std::int64_t* first) {
    return Dims(std::vector<std::int64_t>(first, first + loan.ndim()));
  };
  // DLPack gives all managed memory the device 0.
  const bool managed = loan.device_type() == nb::device::cuda_managed::value;
  return {{const_cast<void*>(loan.data()), dtype_from(loan.dtype(), subject),
           dims(loan.shape_ptr()), dims(loan.stride_ptr())},
          vendor_from(loan.device_type(), subject),
          managed ? std::nullopt : std::optional(loan.device_id()),
          loan};
}

template <class AnyView>
bool share_a_device(const Target& target, const Borrowed<AnyView>& other) {
  return other.vendor == target.vendor &&
         (!other.device || !target.device || other.device == target.device);
}

template <class Memory>
void bind_borrowed(nb::module_& module, const char* name) {
  nb::class_<Memory>(module, name)
      .def("__init__",
           [](Memory* self, std::uintptr_t address, DType dtype, const Sizes& shape,
              const Sizes& strides, std::optional<Vendor> vendor, int device) {
             new (self) Memory{
                 {detail::bit_cast<void*>(address), dtype, shape, strides}, vendor, device, {}};
           })
      .def_prop_ro("dtype", [](const Memory& self) { return self.view.dtype(); })
      .def_prop_ro("shape", [](const Memory& self) { return tuple_of(self.view.shape()); })
      .def_prop_ro("strides", [](const Memory& self) { return tuple_of(self.view.strides()); })
      .def_ro("device", &Memory::device)
      .def_prop_ro("on_host", [](const Memory& self) { return !self.vendor; });
}

}  // namespace

void bind_memory(nb::module_& module) {
  bind_borrowed<Target>(module, "Target");
  bind_borrowed<Input>(module, "Input");
  module.def("borrow", &borrow, nb::arg().none(), nb::arg());
  module.def("borrow_input", &borrow_input);
  module.def("require_beside", &require_beside);
}

Target borrow(nb::handle array, const std::string& type) {
  require_original(array, type);
  constexpr bool may_copy = false;
  if (nb::ndarray<> writable; !array.is_none() && nb::try_cast(array, writable, may_copy)) {
    return described<View>(nb::ndarray<nb::ro>(writable), "out");
  }
  loan_of(array, type, "out");
  detail::refuse("out", "expected writable memory, got a read-only ", type);
}

Input borrow_input(nb::handle array, const std::string& type, const std::string& subject) {
  return described<ConstView>(loan_of(array, type, subject), subject);
}

runtime::Backend backend_of(const Target& target, int threads, std::uintptr_t stream) {
  return {target.vendor, threads, target.device.value_or(runtime::Backend::device_of_memory),
          detail::bit_cast<void*>(stream)};
}

void require_beside(const Target& target, const char* subject, const Input& input) {
  if (!share_a_device(target, input)) {
    detail::refuse(subject, "expected memory on the device of `out`, got memory on another");
  }
}

KeyBatch key_batch(const Input& keys) {
  const ConstView& view = keys.view;
  const Shape& shape = view.shape();
  if (view.dtype() != DType::uint64 || shape.size() == 0 || shape.end()[-1] != 2) {
    detail::refuse("key", "expected uint64 of shape (..., 2), got ", view.dtype(), " ", shape);
  }
  const Strides row_major = contiguous_strides(shape);
  for (int dim = 0; dim < shape.size() && numel(shape) > 0; ++dim) {
    if (shape[dim] > 1 && view.strides()[dim] != row_major[dim]) {
      detail::refuse("key", "expected a contiguous array, got strides ", view.strides());
    }
  }
  return {static_cast<const Key*>(view.data()), Sizes(shape.begin(), shape.end() - 1)};
}

void run_on(const Target& target, const std::vector<const Input*>& inputs, int threads,
            std::uintptr_t stream, const std::function<void(const runtime::Backend&)>& work) {
  for (const Input* input : inputs) require_beside(target, "inputs", *input);
  const runtime::Backend backend = backend_of(target, threads, stream);
  run_interruptibly(target.vendor ? 0 : numel(target.view.shape()), [&] { work(backend); });
}

void fill(const Draw& draw, const Target& target, int threads, std::uintptr_t stream,
          const std::vector<const Input*>& inputs) {
  detail::Inputs views;
  if (inputs.size() > std::size(views.views))
    detail::refuse("inputs", "expected at most 2, got ", inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) views.views[i] = &inputs[i]->view;
  run_on(target, inputs, threads, stream, [&](const runtime::Backend& backend) {
    detail::run_checked(backend, draw, views, target.view);
  });
}

void fill_list(const std::vector<const Draw*>& draws, const std::vector<const Target*>& targets,
               int threads, std::uintptr_t stream) {
  std::vector<const detail::Plan*> plans;
  std::int64_t elements = 0;
  for (const Draw* draw : draws) {
    plans.push_back(&detail::plan_of(*draw));
    elements += detail::minimum(draw->numel(), INT64_MAX - elements);
  }
  const Target& first = *targets.at(0);
  std::vector<View> views;
  for (const Target* target : targets) {
    if (!share_a_device(first, *target)) {
      detail::refuse("outs", "expected memory on one device, got another's at position ",
                     views.size(), "; make a call for each device");
    }
    views.push_back(target->view);
  }
  run_interruptibly(first.vendor ? 0 : elements,
                    [&] { run(backend_of(first, threads, stream), plans, views); });
}

}  // namespace shardrand::python
