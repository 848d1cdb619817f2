// The C interface, in C99. Link `shardrand::c` or `shardrand::c_static`; docs/c.md has examples.
//
// A function that can fail returns a status. If that is not SHARDRAND_OK, the call has changed none
// of its arguments. A pointer may be null only where a comment says so. A generator is for one
// thread at a time, and a draw may be shared.
#ifndef SHARDRAND_SHARDRAND_H
#define SHARDRAND_SHARDRAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)
// Enumerators travel as ints, so that their size is fixed and a bad one can be refused.

typedef int shardrand_status;
enum {
  SHARDRAND_OK,
  SHARDRAND_ERROR_ARGUMENT,  ///< The call cannot be right on any machine.
  SHARDRAND_ERROR_BACKEND,   ///< A GPU back end was not built, or its runtime is missing or failed.
  SHARDRAND_ERROR_MEMORY,
  SHARDRAND_ERROR_INTERNAL
};

/// The message of this thread's latest failure, or "". It lasts until the thread's next failure.
const char* shardrand_last_error(void);

/// 10000 * major + 100 * minor + patch, of the library that is running.
int shardrand_version(void);

// Tensors

typedef int shardrand_dtype;
enum {
  SHARDRAND_FLOAT32,
  SHARDRAND_FLOAT64,
  SHARDRAND_FLOAT16,
  SHARDRAND_BFLOAT16,
  SHARDRAND_COMPLEX64,
  SHARDRAND_COMPLEX128,
  SHARDRAND_COMPLEX32,
  SHARDRAND_BOOL,
  SHARDRAND_UINT8,
  SHARDRAND_UINT16,
  SHARDRAND_UINT32,
  SHARDRAND_UINT64,
  SHARDRAND_INT8,
  SHARDRAND_INT16,
  SHARDRAND_INT32,
  SHARDRAND_INT64
};

enum { SHARDRAND_MAX_DIMS = 16 };

/// A tensor without its memory.
typedef struct shardrand_layout {
  shardrand_dtype dtype;
  int dims;
  const int64_t* shape;    ///< It may be null for a scalar, which has no dims.
  const int64_t* strides;  ///< In elements, and 0 or more. Null is row-major order without gaps.
} shardrand_layout;

typedef struct shardrand_tensor {
  void* data;   ///< In the back end's memory. It may be null if there are no elements.
  size_t size;  ///< The bytes at `data`, which must hold every element.
  shardrand_layout layout;
} shardrand_tensor;

// Back ends

typedef int shardrand_backend_kind;
enum { SHARDRAND_CPU, SHARDRAND_CUDA, SHARDRAND_HIP };

/// Where values are computed. A null back end is the CPU, with a thread for each core.
typedef struct shardrand_backend {
  shardrand_backend_kind kind;
  int threads;   ///< The most that the CPU starts, or 0 for one for each core.
  void* stream;  ///< A cudaStream_t or hipStream_t of the current device, or null for the default.
} shardrand_backend;

// Distributions

/// Make one with a function below. Its members are the library's, and are checked when it is drawn.
typedef struct shardrand_distribution {
  const char* name;
  size_t count;
  uint64_t parameters[4];
} shardrand_distribution;

typedef int shardrand_attention_kernel;
enum { SHARDRAND_FLASH_ATTENTION, SHARDRAND_EFFICIENT_ATTENTION };

shardrand_distribution shardrand_uniform(double low, double high);
shardrand_distribution shardrand_normal(double mean, double std);
shardrand_distribution shardrand_log_normal(double mean, double std);
shardrand_distribution shardrand_exponential(double lambd);
shardrand_distribution shardrand_cauchy(double median, double sigma);
shardrand_distribution shardrand_geometric(double p);
shardrand_distribution shardrand_bernoulli(double p);
shardrand_distribution shardrand_randint(int64_t low, int64_t high);
/// `random_(low, None)`: up to and including the largest integer that the dtype counts to.
shardrand_distribution shardrand_randint_from(int64_t low);
/// Bare `random_()`.
shardrand_distribution shardrand_random(void);
/// Every bit of an integer dtype. Only a key draws it.
shardrand_distribution shardrand_bits(void);
/// What dropout keeps, as bool. Draw it with the layout of dropout's input, whose alignment also
/// bears on the mask. An address of 0 is an aligned one.
shardrand_distribution shardrand_dropout_mask(double p, uint64_t input_address);
/// What attention's dropout keeps, as bool. Its shape is (batch, heads, queries, keys).
shardrand_distribution shardrand_attention_mask(double p, shardrand_attention_kernel kernel);

// These read tensors, which `shardrand_draw_fill` takes.
shardrand_distribution shardrand_tensor_bernoulli(void);  ///< Reads probabilities.
shardrand_distribution shardrand_poisson(void);           ///< Reads rates.
shardrand_distribution shardrand_standard_gamma(void);    ///< Reads concentrations.
shardrand_distribution shardrand_binomial(void);          ///< Reads counts and probabilities.
shardrand_distribution shardrand_rrelu_noise(double lower, double upper);  ///< Reads rrelu's input.

// Generators

typedef struct shardrand_generator shardrand_generator;

typedef int shardrand_math;
enum { SHARDRAND_MATH_GPU, SHARDRAND_MATH_PORTABLE };

/// PyTorch's generator on a GPU such as "rtx-4090" or "nvidia:132:2048". `torch` is a release such
/// as "2.11", or null for 2.14.
shardrand_status shardrand_generator_new(const char* gpu, const char* torch, shardrand_math math,
                                         uint64_t seed, shardrand_generator** result);
/// PyTorch's generator on a CPU, which is "x86" or "arm". It fills only on the CPU back end.
shardrand_status shardrand_generator_new_host(const char* cpu, const char* torch, uint64_t seed,
                                              shardrand_generator** result);
/// Does nothing for null.
void shardrand_generator_free(shardrand_generator* generator);

shardrand_status shardrand_manual_seed(shardrand_generator* generator, uint64_t seed);

/// The sizes of `torch.cuda.get_rng_state()` and `torch.get_rng_state()`, whose bytes these are.
enum { SHARDRAND_STATE_SIZE = 16, SHARDRAND_HOST_STATE_SIZE = 5056 };
/// `capacity` is at least the size of this generator's state.
shardrand_status shardrand_get_state(const shardrand_generator* generator, void* bytes,
                                     size_t capacity);
shardrand_status shardrand_set_state(shardrand_generator* generator, const void* bytes,
                                     size_t size);

// Ops, which move the generator

/// An in-place op, such as `out.normal_()`. The strides bear on the values, as in PyTorch.
shardrand_status shardrand_fill(const shardrand_backend* backend, shardrand_generator* generator,
                                shardrand_distribution distribution, const shardrand_tensor* out);
/// `out.bernoulli_(p)`, with a tensor of probabilities.
shardrand_status shardrand_fill_bernoulli(const shardrand_backend* backend,
                                          shardrand_generator* generator, const shardrand_tensor* p,
                                          const shardrand_tensor* out);
/// `torch.randperm` of the length of a tensor with one dim, on the CPU back end.
shardrand_status shardrand_randperm(const shardrand_backend* backend,
                                    shardrand_generator* generator, const shardrand_tensor* out);
/// `torch.multinomial` of a row or a matrix of weights. `out` is int64, and the length of its rows
/// is the number of samples. Replacement needs the CPU back end. `deterministic` stands for
/// `torch.use_deterministic_algorithms(True)`, which bears on one row sampled with replacement.
shardrand_status shardrand_multinomial(const shardrand_backend* backend,
                                       shardrand_generator* generator,
                                       const shardrand_tensor* weights, const shardrand_tensor* out,
                                       bool replacement, bool deterministic);

// Parts of a tensor

/// Python's `start:stop:step`, except that a bound outside the dim is refused.
typedef struct shardrand_range {
  int64_t start, stop, step;
} shardrand_range;

typedef int shardrand_placement_kind;
enum { SHARDRAND_REPLICATE, SHARDRAND_PARTIAL, SHARDRAND_SHARD, SHARDRAND_STRIDED_SHARD };

/// One dim of a device mesh, and what it does to a tensor.
typedef struct shardrand_placement {
  int64_t ranks;
  shardrand_placement_kind kind;
  int dim;               ///< The tensor's dim that is sharded.
  int64_t split_factor;  ///< Only a strided shard has one.
} shardrand_placement;

/// One rank's part of a DTensor. Ranks are numbered in row-major order.
typedef struct shardrand_shard {
  const shardrand_placement* placements;
  int mesh_dims;
  int64_t rank;
} shardrand_shard;

// Draws

/// The values of one op, decided but not yet computed. It needs nothing that it was made from.
typedef struct shardrand_draw shardrand_draw;

/// Moves the generator past an op, without computing anything.
shardrand_status shardrand_draw_new(shardrand_generator* generator,
                                    shardrand_distribution distribution,
                                    const shardrand_layout* layout, shardrand_draw** result);
/// What DTensor draws on one rank. `layout` is the whole tensor's.
shardrand_status shardrand_draw_new_dtensor(shardrand_generator* generator,
                                            shardrand_distribution distribution,
                                            const shardrand_layout* layout,
                                            const shardrand_shard* shard, shardrand_draw** result);

/// A stateless key of `torch.func._random`. `{seed, 0}` is its `key(seed)`.
typedef struct shardrand_key {
  uint64_t seed, offset;
} shardrand_key;

shardrand_key shardrand_fold_in(shardrand_key key, uint64_t data);
/// Uniforms, normals, integers in a range, or bits. The strides do not bear on the values.
shardrand_status shardrand_draw_new_keyed(shardrand_key key, shardrand_distribution distribution,
                                          const shardrand_layout* layout, shardrand_draw** result);

/// A box of a draw, with one range for each of the first `count` dims.
shardrand_status shardrand_draw_slice(const shardrand_draw* draw, const shardrand_range* ranges,
                                      int count, shardrand_draw** result);
/// The elements of a draw that a rank owns: single-device seeding.
shardrand_status shardrand_draw_shard(const shardrand_draw* draw, const shardrand_shard* shard,
                                      shardrand_draw** result);
/// Does nothing for null.
void shardrand_draw_free(shardrand_draw* draw);

/// The draw's dtype and shape, with null strides. The shape lasts as long as the draw.
shardrand_status shardrand_draw_layout(const shardrand_draw* draw, shardrand_layout* result);

/// Writes the draw to a tensor of its dtype and shape, whose strides only decide addresses. The
/// `count` inputs are floating, and broadcast to that shape. `inputs` may be null if there are
/// none.
shardrand_status shardrand_draw_fill(const shardrand_backend* backend, const shardrand_draw* draw,
                                     const shardrand_tensor* inputs, int count,
                                     const shardrand_tensor* out);

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}
#endif

#endif
