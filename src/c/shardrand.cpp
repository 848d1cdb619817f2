// The C interface's handles, and the calls that return a status.
#include "shardrand/shardrand.h"

#include <cstdio>
#include <cstring>
#include <new>
#include <variant>

#include "c/arguments.hpp"

using namespace shardrand;
using namespace shardrand::c;

struct shardrand_generator {
  std::variant<Generator, HostGenerator> of_stream;
};

struct shardrand_draw {
  std::variant<Draw, HostDraw> of_stream;
};

namespace {

static_assert(SHARDRAND_STATE_SIZE == sizeof(State));
static_assert(SHARDRAND_HOST_STATE_SIZE == HostState::byte_count);

// An array, because a string could itself run out of memory.
thread_local char last_error[2048];

shardrand_status fail(shardrand_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

template <class Call>
shardrand_status status_of(const Call& call) noexcept {
  try {
    call();
    return SHARDRAND_OK;
  } catch (const Error& error) {
    const bool is_argument = error.kind() == Error::Kind::argument;
    return fail(is_argument ? SHARDRAND_ERROR_ARGUMENT : SHARDRAND_ERROR_BACKEND, error.what());
  } catch (const std::bad_alloc&) {
    return fail(SHARDRAND_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(SHARDRAND_ERROR_INTERNAL, error.what());
  }
}

/// Stores a new handle of what `make` returns. Its memory is taken first, so that a generator does
/// not move for a draw that then has nowhere to go.
template <class Handle, class Make>
shardrand_status create(Handle** result, const Make& make) {
  return status_of([&] {
    non_null("result", result);
    *result = new Handle{make()};
  });
}

template <class Generator, class Call>
auto visit_generator(Generator* generator, const Call& call) {
  return std::visit(call, non_null("generator", generator)->of_stream);
}

template <class Call>
auto visit_draw(const shardrand_draw* draw, const Call& call) {
  return std::visit(call, non_null("draw", draw)->of_stream);
}

Generator& gpu_generator(shardrand_generator* generator, const char* op) {
  auto* const found = std::get_if<Generator>(&non_null("generator", generator)->of_stream);
  if (found == nullptr) detail::refuse("generator", "expected a GPU's for ", op, ", got a CPU's");
  return *found;
}

Torch torch_named(const char* name) { return name != nullptr ? Torch::named(name) : Torch{}; }

constexpr const char* host_stream = "the CPU's generator";

}  // namespace

const char* shardrand_last_error() { return last_error; }

int shardrand_version() { return SHARDRAND_VERSION; }

shardrand_status shardrand_generator_new(const char* gpu, const char* torch, shardrand_math math,
                                         uint64_t seed, shardrand_generator** result) {
  return create(result, [&] {
    return Generator({Gpu::named(non_null("gpu", gpu)), torch_named(torch),
                      enumerator("math", math, Math::portable)},
                     seed);
  });
}

shardrand_status shardrand_generator_new_host(const char* cpu, const char* torch, uint64_t seed,
                                              shardrand_generator** result) {
  return create(result, [&] {
    for (const HostCpu known : {HostCpu::x86, HostCpu::arm}) {
      if (to_string(known) != non_null("cpu", cpu)) continue;
      return HostGenerator({known, torch_named(torch)}, seed);
    }
    detail::refuse("cpu", "expected x86 or arm, got \"", cpu, "\"");
  });
}

void shardrand_generator_free(shardrand_generator* generator) { delete generator; }

shardrand_status shardrand_manual_seed(shardrand_generator* generator, uint64_t seed) {
  return status_of([&] { visit_generator(generator, [&](auto& own) { own.manual_seed(seed); }); });
}

shardrand_status shardrand_get_state(const shardrand_generator* generator, void* bytes,
                                     size_t capacity) {
  return status_of([&] {
    visit_generator(generator, [&](const auto& own) {
      const auto state = own.state().to_bytes();
      if (capacity < state.size()) {
        detail::refuse("state", "expected room for ", state.size(), " bytes, got ", capacity);
      }
      std::memcpy(non_null("state", bytes), state.data(), state.size());
    });
  });
}

shardrand_status shardrand_set_state(shardrand_generator* generator, const void* bytes,
                                     size_t size) {
  return status_of([&] {
    visit_generator(generator,
                    [&](auto& own) { own.set_state(own.state().from_bytes(bytes, size)); });
  });
}

shardrand_status shardrand_fill(const shardrand_backend* backend, shardrand_generator* generator,
                                shardrand_distribution distribution, const shardrand_tensor* out) {
  return status_of([&] {
    const auto chosen = distribution_of(distribution);
    const View view = output_of(out);
    if (auto* host = std::get_if<HostGenerator>(&non_null("generator", generator)->of_stream)) {
      return chosen->fill(cpu_of(backend, host_stream), *host, view);
    }
    Generator moved = std::get<Generator>(generator->of_stream);
    fill(backend_of(backend), chosen->draw(moved, view.dtype(), view.shape(), view.strides()),
         view);
    generator->of_stream = moved;
  });
}

shardrand_status shardrand_fill_bernoulli(const shardrand_backend* backend,
                                          shardrand_generator* generator, const shardrand_tensor* p,
                                          const shardrand_tensor* out) {
  return status_of([&] {
    bernoulli(backend_of(backend), gpu_generator(generator, "bernoulli with a tensor"),
              input_of("p", p), output_of(out));
  });
}

shardrand_status shardrand_randperm(const shardrand_backend* backend,
                                    shardrand_generator* generator, const shardrand_tensor* out) {
  return status_of([&] {
    visit_generator(generator,
                    [&](auto& own) { randperm(cpu_of(backend, "randperm"), own, output_of(out)); });
  });
}

shardrand_status shardrand_multinomial(const shardrand_backend* backend,
                                       shardrand_generator* generator,
                                       const shardrand_tensor* weights, const shardrand_tensor* out,
                                       bool replacement, bool deterministic) {
  return status_of([&] {
    Generator& own = gpu_generator(generator, "multinomial");
    const ConstView rows = input_of("weights", weights);
    if (!replacement) return multinomial(backend_of(backend), own, rows, output_of(out));
    multinomial(cpu_of(backend, "multinomial with replacement"), own, rows, output_of(out), true,
                deterministic);
  });
}

shardrand_status shardrand_draw_new(shardrand_generator* generator,
                                    shardrand_distribution distribution,
                                    const shardrand_layout* layout, shardrand_draw** result) {
  return create(result, [&] {
    const Layout whole = layout_of(layout);
    return visit_generator(generator, [&](auto& own) -> shardrand_draw {
      return {distribution_of(distribution)->draw(own, whole.dtype, whole.shape, whole.strides)};
    });
  });
}

shardrand_status shardrand_draw_new_dtensor(shardrand_generator* generator,
                                            shardrand_distribution distribution,
                                            const shardrand_layout* layout,
                                            const shardrand_shard* shard, shardrand_draw** result) {
  return create(result, [&] {
    const Layout whole = layout_of(layout);
    return distribution_of(distribution)
        ->draw(gpu_generator(generator, "DTensor's seeding"), whole.dtype,
               shard_of(shard, whole.shape), Seeding::dtensor, whole.strides);
  });
}

shardrand_key shardrand_fold_in(shardrand_key key, uint64_t data) {
  const Key folded = fold_in({key.seed, key.offset}, data);
  return {folded.seed, folded.offset};
}

shardrand_status shardrand_draw_new_keyed(shardrand_key key, shardrand_distribution distribution,
                                          const shardrand_layout* layout, shardrand_draw** result) {
  return create(result, [&] {
    const Layout whole = layout_of(layout);
    const Key own{key.seed, key.offset};
    return distribution_of(distribution)->draw(KeyBatch{&own, {}}, whole.dtype, whole.shape);
  });
}

shardrand_status shardrand_draw_slice(const shardrand_draw* draw, const shardrand_range* ranges,
                                      int count, shardrand_draw** result) {
  return create(result, [&] {
    std::vector<Range> box;
    for (const auto& [start, stop, step] : items_of("slice", ranges, count)) {
      box.push_back({start, stop, step});
    }
    return visit_draw(draw, [&](const auto& own) { return shardrand_draw{own.slice(box)}; });
  });
}

shardrand_status shardrand_draw_shard(const shardrand_draw* draw, const shardrand_shard* shard,
                                      shardrand_draw** result) {
  return create(result, [&] {
    return visit_draw(draw, [&](const auto& own) {
      return shardrand_draw{own.shard(shard_of(shard, own.shape()))};
    });
  });
}

void shardrand_draw_free(shardrand_draw* draw) { delete draw; }

shardrand_status shardrand_draw_layout(const shardrand_draw* draw, shardrand_layout* result) {
  return status_of([&] {
    visit_draw(draw, [&](const auto& own) {
      *non_null("result", result) = {static_cast<shardrand_dtype>(own.dtype()), own.shape().size(),
                                     own.shape().begin(), nullptr};
    });
  });
}

shardrand_status shardrand_draw_fill(const shardrand_backend* backend, const shardrand_draw* draw,
                                     const shardrand_tensor* inputs, int count,
                                     const shardrand_tensor* out) {
  return status_of([&] {
    const View view = output_of(out);
    std::vector<ConstView> read;
    for (const shardrand_tensor& input : items_of("inputs", inputs, count, 2)) {
      read.push_back(input_of("inputs", &input));
    }
    if (const auto* host = std::get_if<HostDraw>(&non_null("draw", draw)->of_stream)) {
      if (count > 0) detail::refuse("inputs", "expected none for this draw, got ", count);
      return fill(cpu_of(backend, host_stream), *host, view);
    }
    const Draw& own = std::get<Draw>(draw->of_stream);
    if (count == 0) return fill(backend_of(backend), own, view);
    if (count == 1) return fill(backend_of(backend), own, read[0], view);
    fill(backend_of(backend), own, read[0], read[1], view);
  });
}
