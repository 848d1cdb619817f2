#include "c/arguments.hpp"

#include <algorithm>

#include "shardrand/detail/plan/byte_span.hpp"

namespace shardrand::c {

static_assert(SHARDRAND_MAX_DIMS == max_dims);
static_assert(SHARDRAND_INT64 == static_cast<int>(DType::int64));
static_assert(SHARDRAND_STRIDED_SHARD == static_cast<int>(Placement::Kind::strided_shard));

Layout layout_of(const shardrand_layout* layout) {
  const DType dtype = enumerator("dtype", non_null("layout", layout)->dtype, DType::int64);
  const Shape shape = items_of("shape", layout->shape, layout->dims);
  if (layout->strides == nullptr) return {dtype, shape, contiguous_strides(shape)};
  const Strides strides = items_of("strides", layout->strides, layout->dims);
  if (std::any_of(strides.begin(), strides.end(), [](std::int64_t step) { return step < 0; })) {
    detail::refuse("strides", "expected steps of 0 or more, got ", strides);
  }
  return {dtype, shape, strides};
}

ConstView input_of(const char* subject, const shardrand_tensor* tensor) {
  const auto [dtype, shape, strides] = layout_of(&non_null(subject, tensor)->layout);
  const ConstView view(tensor->data, dtype, shape, strides);
  if (numel(shape) == 0) return view;
  if (const detail::ByteSpan span(view); span.end - span.begin > tensor->size) {
    detail::refuse(subject, "expected ", span.end - span.begin, " bytes for ", dtype, " ", shape,
                   ", got ", tensor->size);
  }
  return view;
}

View output_of(const shardrand_tensor* tensor) {
  const ConstView view = input_of("out", tensor);
  return {tensor->data, view.dtype(), view.shape(), view.strides()};
}

Shard shard_of(const shardrand_shard* shard, const Shape& global_shape) {
  non_null("shard", shard);
  std::vector<std::int64_t> mesh;
  std::vector<Placement> placements;
  for (const auto& given : items_of("placements", shard->placements, shard->mesh_dims)) {
    mesh.push_back(given.ranks);
    placements.push_back({enumerator("placements", given.kind, Placement::Kind::strided_shard),
                          given.dim, given.split_factor});
  }
  return {global_shape, Mesh(mesh), placements, shard->rank};
}

runtime::Backend backend_of(const shardrand_backend* backend) {
  if (backend == nullptr) return {};
  runtime::Backend chosen;
  if (enumerator("backend", backend->kind, SHARDRAND_HIP) != SHARDRAND_CPU) {
    chosen.gpu = backend->kind == SHARDRAND_CUDA ? Vendor::nvidia : Vendor::amd;
  } else if (backend->stream != nullptr) {
    detail::refuse("stream", "expected none for the CPU back end, got one");
  }
  chosen.threads = backend->threads;
  chosen.stream = backend->stream;
  return chosen;
}

Cpu cpu_of(const shardrand_backend* backend, const char* work) {
  const runtime::Backend chosen = backend_of(backend);
  if (chosen.gpu) detail::refuse("backend", "expected the CPU for ", work, ", got a GPU");
  return {chosen.threads};
}

}  // namespace shardrand::c
