#include "target.hpp"

#include <string>
#include <utility>
#include <vector>

#include "gpu_runtime.hpp"
#include "shardrand/cpu.hpp"

namespace nb = nanobind;

namespace shardrand::python {
namespace {

DType dtype_from(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  constexpr std::pair<Code, DType> known[] = {
      {Code::Float, DType::float32},     {Code::Float, DType::float64},
      {Code::Float, DType::float16},     {Code::Bfloat, DType::bfloat16},
      {Code::Complex, DType::complex64}, {Code::Complex, DType::complex128},
      {Code::Complex, DType::complex32}, {Code::Bool, DType::boolean},
      {Code::UInt, DType::uint8},        {Code::UInt, DType::uint16},
      {Code::UInt, DType::uint32},       {Code::UInt, DType::uint64},
      {Code::Int, DType::int8},          {Code::Int, DType::int16},
      {Code::Int, DType::int32},         {Code::Int, DType::int64},
  };
  for (const auto& [code, dtype] : known) {
    if (code == Code{type.code} && 8 * size_of(dtype) == type.bits && type.lanes == 1) return dtype;
  }
  detail::refuse("out", "expected a dtype that PyTorch draws, got DLPack type code ", type.code,
                 " with ", type.bits, " bits");
}

std::optional<Vendor> vendor_from(int device_type) {
  switch (device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value: return std::nullopt;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return Vendor::nvidia;
    case nb::device::rocm::value: return Vendor::amd;
    default:
      detail::refuse("out", "expected CPU, CUDA or ROCm memory, got DLPack device type ",
                     device_type);
  }
}

}  // namespace

Target borrow(nb::handle array) {
  constexpr bool may_copy = false;
  nb::ndarray<> loan;
  if (array.is_none() || !nb::try_cast(array, loan, may_copy)) {
    const std::string type = nb::inst_name(array).c_str();
    if (nb::ndarray<nb::ro> readable; !array.is_none() && nb::try_cast(array, readable, may_copy)) {
      detail::refuse("out", "expected writable memory, got a read-only ", type);
    }
    const std::string message =
        "out: expected a DLPack or buffer object of numbers in native byte order, got " + type;
    throw nb::type_error(message.c_str());
  }
  const auto dims = [&](const std::int64_t* first) {
    return Dims(std::vector<std::int64_t>(first, first + loan.ndim()));
  };
  return {{loan.data(), dtype_from(loan.dtype()), dims(loan.shape_ptr()), dims(loan.stride_ptr())},
          vendor_from(loan.device_type()),
          loan.device_id(),
          loan};
}

void fill(const Draw& draw, const Target& target, int threads, std::uintptr_t stream) {
  if (!target.vendor) return shardrand::fill(Cpu{threads}, draw, target.view);
  gpu_runtime(*target.vendor)
      .fill(target.device, detail::bit_cast<void*>(stream), draw, target.view);
}

}  // namespace shardrand::python
