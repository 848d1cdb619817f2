#include <cstdlib>
#include <exception>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>

#include "handles.hpp"

namespace {
/// The allocation at which this reaches 0 throws `failure`.
thread_local int allocations_left = 0;
std::exception_ptr failure;
}  // namespace

void* operator new(std::size_t size) {
  if (--allocations_left == 0) std::rethrow_exception(failure);
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace {

/// Good arguments, and a check that a failed call has changed none of them.
class CErrors : public testing::Test {
 protected:
  CErrors() { weights.values.assign(6, 1); }

  [[nodiscard]] std::vector<char> states() const {
    std::vector<char> bytes(SHARDRAND_STATE_SIZE + SHARDRAND_HOST_STATE_SIZE);
    EXPECT_OK(shardrand_get_state(gpu, bytes.data(), SHARDRAND_STATE_SIZE));
    EXPECT_OK(shardrand_get_state(host, &bytes[SHARDRAND_STATE_SIZE], SHARDRAND_HOST_STATE_SIZE));
    return bytes;
  }

  void expect_failure(shardrand_status actual, shardrand_status expected, const char* start) {
    const std::string message = shardrand_last_error();
    EXPECT_EQ(actual, expected) << start;
    EXPECT_EQ(message.rfind(start, 0), 0U) << message;
    EXPECT_TRUE(states() == first_states) << message;
    EXPECT_EQ(out.values, std::vector<float>(6)) << message;
    EXPECT_EQ(integers.values, Sizes(2)) << message;
    EXPECT_TRUE(new_generator == nullptr && new_draw == nullptr) << message;
  }

  void refused(const char* start, shardrand_status status) {
    expect_failure(status, SHARDRAND_ERROR_ARGUMENT, start);
  }

  shardrand_status fill_with(const shardrand_layout& layout) {
    const shardrand_tensor tensor{out.data, out.size, layout};
    return shardrand_fill(nullptr, gpu, normal, &tensor);
  }

  const OwnedGenerator generators[2] = {gpu_generator("a100", 1), host_generator("x86", 1)};
  shardrand_generator* const gpu = generators[0].get();
  shardrand_generator* const host = generators[1].get();
  const shardrand_distribution normal = shardrand_normal(0, 1);
  Tensor<float> out = floats({2, 3});
  Tensor<float> weights = floats({6});
  Tensor<std::int64_t> integers{SHARDRAND_INT64, {2}};
  const OwnedDraw draws[2] = {draw_by(shardrand_draw_new, gpu, normal, &out.layout),
                              draw_by(shardrand_draw_new, host, normal, &out.layout)};
  const shardrand_draw* const draw = draws[0].get();
  const shardrand_placement rows{2, SHARDRAND_SHARD, 0, 0};
  const shardrand_shard shard{&rows, 1, 0};
  std::vector<char> first_states = states();
  shardrand_generator* new_generator = nullptr;
  shardrand_draw* new_draw = nullptr;
};

TEST_F(CErrors, NullPointers) {
  char bytes[SHARDRAND_STATE_SIZE] = {};
  shardrand_layout layout{};
  refused("gpu:", shardrand_generator_new(nullptr, nullptr, SHARDRAND_MATH_GPU, 0, &new_generator));
  refused("cpu:", shardrand_generator_new_host(nullptr, nullptr, 0, &new_generator));
  refused("result:", shardrand_generator_new_host("x86", nullptr, 0, nullptr));
  refused("generator:", shardrand_manual_seed(nullptr, 0));
  refused("generator:", shardrand_get_state(nullptr, bytes, sizeof bytes));
  refused("state:", shardrand_get_state(gpu, nullptr, sizeof bytes));
  refused("generator:", shardrand_set_state(nullptr, bytes, sizeof bytes));
  refused("state:", shardrand_set_state(gpu, nullptr, sizeof bytes));
  refused("generator:", shardrand_fill(nullptr, nullptr, normal, &out));
  refused("distribution:", shardrand_fill(nullptr, gpu, {}, &out));
  refused("out:", shardrand_fill(nullptr, gpu, normal, nullptr));
  refused("shape:", fill_with({SHARDRAND_FLOAT32, 2, nullptr, nullptr}));
  const shardrand_tensor nowhere{nullptr, out.size, out.layout};
  refused("view:", shardrand_fill(nullptr, host, normal, &nowhere));
  refused("p:", shardrand_fill_bernoulli(nullptr, gpu, nullptr, &out));
  refused("generator:", shardrand_randperm(nullptr, nullptr, &integers));
  refused("generator:", shardrand_multinomial(nullptr, nullptr, &weights, &integers, false, false));
  refused("weights:", shardrand_multinomial(nullptr, gpu, nullptr, &integers, false, false));
  refused("result:", shardrand_draw_new(gpu, normal, &out.layout, nullptr));
  refused("layout:", shardrand_draw_new(host, normal, nullptr, &new_draw));
  refused("shard:", shardrand_draw_new_dtensor(gpu, normal, &out.layout, nullptr, &new_draw));
  refused("slice:", shardrand_draw_slice(draw, nullptr, 1, &new_draw));
  refused("draw:", shardrand_draw_shard(nullptr, &shard, &new_draw));
  const shardrand_shard unplaced{nullptr, 1, 0};
  refused("placements:", shardrand_draw_shard(draw, &unplaced, &new_draw));
  refused("draw:", shardrand_draw_layout(nullptr, &layout));
  refused("result:", shardrand_draw_layout(draw, nullptr));
  refused("draw:", shardrand_draw_fill(nullptr, nullptr, nullptr, 0, &out));
  refused("inputs:", shardrand_draw_fill(nullptr, draw, nullptr, 1, &out));
  shardrand_generator_free(nullptr);
  shardrand_draw_free(nullptr);
}

TEST_F(CErrors, BadEnumeratorsAndCounts) {
  const auto scores = floats({1, 1, 2, 2});
  for (const int bad : {-1, 17, 256}) {  // 256 would pass for 0 in a byte
    const shardrand_backend backend{bad, 0, nullptr};
    const shardrand_placement placement{2, bad, 0, 0};
    const shardrand_shard misplaced{&placement, 1, 0};
    refused("math:", shardrand_generator_new("a100", nullptr, bad, 0, &new_generator));
    refused("backend:", shardrand_fill(&backend, gpu, normal, &out));
    refused("dtype:", fill_with({bad, 2, out.layout.shape, nullptr}));
    refused("shape:", fill_with({SHARDRAND_FLOAT32, bad, out.layout.shape, nullptr}));
    refused("placements:", shardrand_draw_shard(draw, &misplaced, &new_draw));
    refused("kernel:",
            shardrand_draw_new(gpu, shardrand_attention_mask(0.1, bad), &scores.layout, &new_draw));
    refused("inputs:", shardrand_draw_fill(nullptr, draw, &weights, bad, &out));
  }
}

TEST_F(CErrors, ShortBuffers) {
  std::vector<char> bytes(SHARDRAND_HOST_STATE_SIZE);
  refused("state: expected room for 16", shardrand_get_state(gpu, bytes.data(), 15));
  refused("state: expected room for 5056", shardrand_get_state(host, bytes.data(), 5055));
  EXPECT_EQ(bytes, std::vector<char>(bytes.size()));
  refused("state:", shardrand_set_state(gpu, bytes.data(), 15));
  refused("state:", shardrand_set_state(host, bytes.data(), 16));

  const shardrand_tensor short_out{out.data, out.size - 1, out.layout};
  refused("out: expected 24 bytes", shardrand_fill(nullptr, gpu, normal, &short_out));
  const shardrand_tensor short_weights{weights.data, 23, weights.layout};
  refused("weights: expected 24 bytes",
          shardrand_multinomial(nullptr, gpu, &short_weights, &integers, false, false));
  const std::int64_t gaps[] = {4, 1};
  const std::int64_t backwards[] = {-3, 1};
  const std::int64_t vast[] = {std::int64_t{1} << 62, 1};
  refused("out: expected 28 bytes", fill_with({SHARDRAND_FLOAT32, 2, out.layout.shape, gaps}));
  refused("strides:", fill_with({SHARDRAND_FLOAT32, 2, out.layout.shape, backwards}));
  refused("strides:", fill_with({SHARDRAND_FLOAT32, 2, out.layout.shape, vast}));
}

TEST_F(CErrors, CallsThatCannotBeRight) {
  const shardrand_backend cuda{SHARDRAND_CUDA, 0, nullptr};
  const shardrand_backend no_threads{SHARDRAND_CPU, -1, nullptr};
  const shardrand_backend streamed{SHARDRAND_CPU, 0, out.data};
  refused("gpu:", shardrand_generator_new("abacus", nullptr, 0, 0, &new_generator));
  refused("cpu:", shardrand_generator_new_host("a100", nullptr, 0, &new_generator));
  refused("torch:", shardrand_generator_new_host("x86", "1.0", 0, &new_generator));
  refused("std:", shardrand_fill(nullptr, gpu, shardrand_normal(0, -1), &out));
  refused("key:", shardrand_fill(nullptr, gpu, shardrand_bits(), &integers));
  refused("draw:", shardrand_fill(nullptr, gpu, shardrand_poisson(), &out));
  refused("threads:", shardrand_fill(&no_threads, gpu, normal, &out));
  refused("stream:", shardrand_fill(&streamed, gpu, normal, &out));
  refused("backend:", shardrand_fill(&cuda, host, normal, &out));
  refused("backend:", shardrand_randperm(&cuda, gpu, &integers));
  refused("generator:", shardrand_multinomial(nullptr, host, &weights, &integers, false, false));
  refused("generator:", shardrand_draw_new_dtensor(host, normal, &out.layout, &shard, &new_draw));
  for (const OwnedDraw& each : draws) {
    refused("inputs:", shardrand_draw_fill(nullptr, each.get(), &weights, 1, &out));
    refused("view:", shardrand_draw_fill(nullptr, each.get(), nullptr, 0, &integers));
  }
}

TEST_F(CErrors, AGpuThatIsMissing) {
  // This hides any that are here, if the runtime has not started yet.
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  setenv("HIP_VISIBLE_DEVICES", "-1", 1);
  const shardrand_backend cuda{SHARDRAND_CUDA, 0, nullptr};
  const shardrand_backend hip{SHARDRAND_HIP, 0, nullptr};
  expect_failure(shardrand_fill(&cuda, gpu, normal, &out), SHARDRAND_ERROR_BACKEND, "cuda:");
  expect_failure(shardrand_fill(&hip, gpu, normal, &out), SHARDRAND_ERROR_BACKEND, "hip:");
}

TEST_F(CErrors, EachAllocationMayFail) {
  const std::function<shardrand_status()> calls[] = {
      [&] { return shardrand_generator_new("a100", nullptr, 0, 0, &new_generator); },
      [&] { return shardrand_fill(nullptr, host, normal, &out); },
      [&] { return shardrand_draw_new(gpu, normal, &out.layout, &new_draw); },
      [&] { return shardrand_draw_new_dtensor(gpu, normal, &out.layout, &shard, &new_draw); },
      [&] { return shardrand_randperm(nullptr, gpu, &integers); },
      [&] { return shardrand_multinomial(nullptr, gpu, &weights, &integers, false, false); }};
  failure = std::make_exception_ptr(std::bad_alloc());
  for (const auto& call : calls) {
    int failing = 1;
    for (;; ++failing) {
      allocations_left = failing;
      const shardrand_status status = call();
      allocations_left = 0;
      if (status == SHARDRAND_OK) break;
      expect_failure(status, SHARDRAND_ERROR_MEMORY, "out of memory");
      ASSERT_FALSE(HasFailure());
    }
    EXPECT_GT(failing, 1);
    shardrand_generator_free(std::exchange(new_generator, nullptr));
    shardrand_draw_free(std::exchange(new_draw, nullptr));
    out.values.assign(6, 0);
    integers.values.assign(2, 0);
    first_states = states();
  }
}

TEST_F(CErrors, AnUnforeseenExceptionStaysInside) {
  failure = std::make_exception_ptr(std::logic_error("unforeseen"));
  allocations_left = 1;
  const shardrand_status status = shardrand_draw_new(gpu, normal, &out.layout, &new_draw);
  expect_failure(status, SHARDRAND_ERROR_INTERNAL, "unforeseen");
}

TEST_F(CErrors, EachThreadHasItsOwnMessage) {
  refused("out:", shardrand_fill(nullptr, gpu, normal, nullptr));
  std::thread([] {
    EXPECT_STREQ(shardrand_last_error(), "");
    EXPECT_EQ(shardrand_manual_seed(nullptr, 0), SHARDRAND_ERROR_ARGUMENT);
  }).join();
  EXPECT_OK(shardrand_manual_seed(gpu, 0));
  EXPECT_STREQ(shardrand_last_error(), "out: expected a pointer, got null");
}

}  // namespace
