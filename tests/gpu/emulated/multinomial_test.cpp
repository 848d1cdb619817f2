// A GPU's samples are the CPU back end's, which tests/cpu holds to the definition.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "gpu/top_k.hpp"
#include "helpers.hpp"
#include "on_device.hpp"
#include "shardrand/cpu.hpp"

namespace {

namespace sr = shardrand;
using Samples = std::vector<std::int64_t>;

const sr::Gpu small_gpu = sr::Gpu::named("nvidia:1:256");
const sr::Profile newest{small_gpu, sr::Torch(2, 16)};

/// Elements on the host, and a copy of them on the device.
template <class T>
struct Twins {
  explicit Twins(std::vector<T> values)
      : host(std::move(values)), bytes(host.data(), host.size() * sizeof(T)) {}

  [[nodiscard]] T* on(const sr::Cpu& /*cpu*/) { return host.data(); }
  [[nodiscard]] T* on(const Platform::Backend& /*gpu*/) const {
    return reinterpret_cast<T*>(bytes.data());
  }
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(host.size());
    must(Platform::copy(values.data(), bytes.data(), host.size() * sizeof(T), Platform::to_host));
    return values;
  }

  std::vector<T> host;
  DeviceBytes bytes;
};

/// Zeros of both signs are among them, and these always tie.
template <class Weight>
std::vector<Weight> some_weights(std::int64_t count) {
  cases::Dice dice(1);
  std::vector<Weight> weights(static_cast<std::size_t>(count));
  for (Weight& weight : weights) {
    const auto number = static_cast<float>(dice.between(0, 9));
    weight = Weight(number == 9 ? -0.0F : number);
  }
  return weights;
}

/// `call(backend, weights, out)` samples. The weights are transposed, and the samples have gaps.
template <class Weight, class Call>
void expect_the_cpus_samples(std::int64_t rows, std::int64_t columns, std::int64_t count,
                             const Call& call) {
  std::vector<Weight> values = some_weights<Weight>(rows * columns);
  std::fill_n(values.end() - rows, rows, Weight(1.0F));
  Twins<Weight> weights(values);
  Twins<std::int64_t> out(Samples(static_cast<std::size_t>(2 * rows * count), -7));
  const auto sample_on = [&](const auto& backend) {
    call(backend, sr::ConstView{weights.on(backend), {rows, columns}, {1, rows}},
         sr::View{out.on(backend), {rows, count}, {2 * count, 2}});
  };
  sample_on(sr::Cpu{});
  sample_on(Platform::Backend{});
  EXPECT_EQ(out.read(), out.host) << count << " of " << rows << " by " << columns << " "
                                  << to_string(sr::dtype_of<Weight>);
}

template <class Call>
void expect_the_cpus_samples(const Call& call) {
  expect_the_cpus_samples<float>(3, 9001, 1, call);
  expect_the_cpus_samples<float>(3, 1, 1, call);
  expect_the_cpus_samples<double>(3, 3000, 40, call);
  expect_the_cpus_samples<double>(3, 30, 30, call);
  expect_the_cpus_samples<sr::BFloat16>(3, 3000, 32, call);
  expect_the_cpus_samples<sr::BFloat16>(3, 700, 700, call);
  expect_the_cpus_samples<sr::Float16>(3, 5000, 33, call);
}

TEST(GpuMultinomial, FromAGenerator) {
  for (const sr::Profile& profile : {sr::Profile{small_gpu}, newest}) {
    const auto call = [&](const auto& backend, const sr::ConstView& weights, const sr::View& out) {
      sr::Generator generator(profile, sr::State{~0ULL, 1ULL << 63});
      sr::Generator twin = generator;
      multinomial(backend, generator, weights, out);
      twin.draw(sr::Exponential{}, weights.dtype(), weights.shape());
      EXPECT_EQ(generator.offset(), twin.offset());
    };
    expect_the_cpus_samples(call);
    expect_the_cpus_samples<sr::BFloat16>(5000, 7, 5, call);  // more rows than threads
  }
}

TEST(GpuMultinomial, FromAGeneratorForEachRow) {
  expect_the_cpus_samples([](const auto& backend, const auto& weights, const auto& out) {
    sr::Generator first(small_gpu, 1);
    sr::Generator second(newest, 2);
    multinomial(backend, std::vector{&first, &second, &first}, weights, out);
  });
}

TEST(GpuMultinomial, FromAPartOfAGiantDraw) {
  expect_the_cpus_samples([](const auto& backend, const auto& weights, const auto& out) {
    constexpr std::int64_t half = 1LL << 30;  // where a section ends
    const std::int64_t columns = weights.shape()[1];
    const sr::Draw whole =
        sr::Generator(small_gpu, 1).draw(sr::Exponential{}, weights.dtype(), {6, 2 * half});
    const sr::Draw part = whole.slice({{1, 6, 2}, {half - columns, half + columns, 2}});
    multinomial(backend, part, weights, out);
  });
}

TEST(GpuMultinomial, FromAKeyForEachRow) {
  Twins<sr::Key> keys(sr::split(sr::Key{4}, 3));
  expect_the_cpus_samples([&](const auto& backend, const auto& weights, const auto& out) {
    multinomial(backend, sr::KeyBatch{keys.on(backend), {3}}, weights, out);
  });
}

TEST(GpuMultinomial, FromAStateForEachRow) {
  Twins<std::uint64_t> states({1, 0, ~0ULL, 1ULL << 63, 1, (1ULL << 34) - 4});
  expect_the_cpus_samples([&](const auto& backend, const auto& weights, const auto& out) {
    std::uint64_t* const pairs = states.on(backend);
    multinomial(backend, sr::StateBatch{small_gpu, {pairs, {3}, {2}}, {pairs + 1, {3}, {2}}},
                weights, out);
  });
  EXPECT_EQ(states.read(), states.host);
  EXPECT_GT(states.host[1], 0U);
}

TEST(GpuMultinomial, DoublesThatDifferInTheirLastBitsAreToldApart) {
  constexpr std::int64_t columns = 200;
  const sr::Draw noise =
      sr::Generator(small_gpu, 1).draw(sr::Exponential{}, sr::DType::float64, {columns});
  std::vector<double> values = values_of(noise);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= 1 + 0x1p-44 * static_cast<double>(i);
  const Twins<double> weights(values);
  const Twins<std::int64_t> out(Samples(4));
  const Platform::Backend gpu{};
  multinomial(gpu, noise, {weights.on(gpu), {columns}}, {out.on(gpu), {4}});
  EXPECT_EQ(out.read(), (Samples{199, 198, 197, 196}));
}

TEST(GpuMultinomial, ReplaysContinueEachRowsStream) {
  Platform::Backend gpu{};
  must(Platform::create_stream(&gpu.stream));
  Twins<float> weights(some_weights<float>(4000));
  const Twins<std::int64_t> seeds({5, -6});
  const Twins<std::int64_t> offsets({0, 8});
  const Twins<std::int64_t> out(Samples(6, -7));
  const sr::ConstView matrix{weights.on(gpu), {2, 2000}};
  const sr::View samples{out.on(gpu), {2, 3}};
  sr::Generator first(small_gpu, sr::State{5, 0});
  sr::Generator second(small_gpu, sr::State{0 - 6ULL, 8});

  must(Platform::begin_capture(gpu.stream, Platform::strict_capture));
  EXPECT_REFUSED(multinomial(gpu, first, matrix, samples), "state", "graph capture");
  multinomial(gpu, sr::StateBatch{small_gpu, {seeds.on(gpu), {2}}, {offsets.on(gpu), {2}}}, matrix,
              samples);
  Platform::Graph graph = nullptr;
  Platform::Executable executable = nullptr;
  must(Platform::end_capture(gpu.stream, &graph));
  must(Platform::instantiate(&executable, graph));
  EXPECT_EQ(out.read(), out.host) << "capture runs nothing";

  for (int replay = 0; replay < 3; ++replay) {
    must(Platform::launch_graph(executable, gpu.stream));
    Samples expected(6);
    multinomial(sr::Cpu{}, std::vector{&first, &second}, {weights.host.data(), {2, 2000}},
                {expected, {2, 3}});
    EXPECT_EQ(out.read(), expected);
  }
  must(Platform::destroy_graph(graph));
  must(Platform::destroy_executable(executable));
  must(Platform::destroy_stream(gpu.stream));
}

TEST(GpuMultinomial, RefusesWhatItCanSeeFromTheHost) {
  const Platform::Backend gpu{};
  const Twins<float> weights({1, 1});
  const Twins<std::int64_t> words(Samples(6));
  std::int64_t* const data = words.on(gpu);
  const auto sample = [&](const auto& source) {
    multinomial(gpu, source, {weights.on(gpu), {2, 1}}, {data + 4, {2, 1}});
  };
  const sr::View pair{data, {2}};
  EXPECT_REFUSED(sample(sr::StateBatch{small_gpu, {data + 2, {1}}, pair}), "seed", "2 rows");
  EXPECT_REFUSED(sample(sr::StateBatch{small_gpu, {weights.on(gpu), {2}}, pair}), "seed", "int64");
  EXPECT_REFUSED(sample(sr::StateBatch{small_gpu, pair, pair}), "offset", "its own memory");
  sr::Generator generator(small_gpu, 1);
  EXPECT_REFUSED(sample(generator.draw(sr::Uniform{}, sr::DType::float32, {2, 1})), "noise",
                 "Exponential");
}

TEST(GpuMultinomial, BadWeightsAbortTheKernel) {
  const auto sample = [](const std::vector<float>& weights) {
    sr::Generator generator(small_gpu, 1);
    Samples out(2);
    multinomial(Platform::Backend{}, generator, {weights.data(), {2, 2}}, {out, {2, 1}});
  };
  for (const float bad : {-1.0F, INFINITY, NAN}) EXPECT_DEATH(sample({1, 1, 1, bad}), "");
  EXPECT_DEATH(sample({1, 1, 0, -0.0F}), "");
}

TEST(GpuMultinomial, ARatioThatUnderflowsStillCountsAsAWeight) {
  constexpr std::int64_t rows = 100;
  std::vector<float> values(2 * rows);
  std::fill(values.begin() + rows, values.end(), 0x1p-149F);
  Twins<float> weights(values);
  Twins<std::int64_t> out(Samples(rows, -7));
  const auto sample_on = [&](const auto& backend) {
    sr::Generator generator(small_gpu, 1);
    multinomial(backend, generator, {weights.on(backend), {rows, 2}, {1, rows}},
                {out.on(backend), {rows, 1}});
  };
  sample_on(sr::Cpu{});
  sample_on(Platform::Backend{});
  EXPECT_EQ(out.read(), out.host);
  EXPECT_GT(std::count(out.host.begin(), out.host.end(), 0), 0);
}

// The emulated back end runs one thread after another, so here threads give way at every step.
TEST(GpuTopK, ThreadsMayInterleaveInAnyOrder) {
  using sr::detail::gpu::Entry;
  constexpr Entry threads = 8;
  constexpr Entry entries = 400;
  for (const std::uint32_t size : {1U, 7U, 40U}) {
    std::vector<Entry> best(size, sr::detail::gpu::no_entry);
    const sr::detail::gpu::TopK top(best.data(), 1, size);
    const auto beats = [](Entry a, Entry b) {
      std::this_thread::yield();
      return a > b;
    };
    std::vector<std::thread> running;
    for (Entry first = 1; first <= threads; ++first) {
      running.emplace_back([&, first] {
        for (Entry entry = first; entry <= entries; entry += threads) top.insert(entry, beats);
      });
    }
    for (std::thread& thread : running) thread.join();
    std::vector<Entry> expected(size);
    std::iota(expected.rbegin(), expected.rend(), entries - size + 1);
    EXPECT_EQ(best, expected);
  }
}

}  // namespace
