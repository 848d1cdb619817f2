// Expected values come from real GPUs, from PyTorch's tables, and from the naive oracle.
#include <algorithm>
#include <cmath>
#include <map>

#include "handles.hpp"
#include "helpers.hpp"

namespace {

using Bytes = Tensor<std::uint8_t>;

shardrand_dtype dtype_named(const std::string& name) {
  const std::map<std::string, shardrand_dtype> dtypes{
      {"float32", SHARDRAND_FLOAT32},     {"float64", SHARDRAND_FLOAT64},
      {"float16", SHARDRAND_FLOAT16},     {"bfloat16", SHARDRAND_BFLOAT16},
      {"complex64", SHARDRAND_COMPLEX64}, {"complex128", SHARDRAND_COMPLEX128},
      {"complex32", SHARDRAND_COMPLEX32}, {"bool", SHARDRAND_BOOL},
      {"uint8", SHARDRAND_UINT8},         {"uint16", SHARDRAND_UINT16},
      {"uint32", SHARDRAND_UINT32},       {"uint64", SHARDRAND_UINT64},
      {"int8", SHARDRAND_INT8},           {"int16", SHARDRAND_INT16},
      {"int32", SHARDRAND_INT32},         {"int64", SHARDRAND_INT64}};
  return dtypes.at(name);
}

std::uint64_t offset_of(const OwnedGenerator& generator) {
  std::uint64_t state[2] = {};
  EXPECT_OK(shardrand_get_state(generator.get(), state, sizeof state));
  return state[1];
}

/// cuRAND's uniform, which lies in (0, 1].
float uniform_of(std::uint32_t word) { return static_cast<float>(word) * 0x1p-32F + 0x1p-33F; }

template <class T>
std::vector<T> computed(const OwnedDraw& draw) {
  shardrand_layout layout{};
  EXPECT_OK(shardrand_draw_layout(draw.get(), &layout));
  const Tensor<T> out(layout.dtype, {layout.shape, layout.shape + layout.dims});
  EXPECT_OK(shardrand_draw_fill(nullptr, draw.get(), nullptr, 0, &out));
  return out.values;
}

/// A command line of `shardrand`.
struct Command {
  std::string name;
  std::map<std::string, std::string> options;

  explicit Command(std::string line) {
    std::replace(line.begin(), line.end(), '=', ' ');
    const auto words = split_words<std::string>(line);
    name = words[0];
    for (std::size_t i = 1; i < words.size(); i += 2) options[words[i].substr(2)] = words[i + 1];
  }

  Sizes sizes(const char* option) {
    std::string text = options[option];
    std::replace(text.begin(), text.end(), ',', ' ');
    return split_words<std::int64_t>(text);
  }

  shardrand_distribution distribution() {
    const auto real = [&](const char* option, double otherwise = 0) {
      return options.count(option) > 0 ? std::stod(options[option]) : otherwise;
    };
    if (name == "rand") return shardrand_uniform(real("low"), real("high", 1));
    if (name == "randn") return shardrand_normal(real("mean"), real("std", 1));
    if (name == "log-normal") return shardrand_log_normal(real("mean", 1), real("std", 2));
    if (name == "exponential") return shardrand_exponential(real("lambd"));
    if (name == "cauchy") return shardrand_cauchy(real("median"), real("sigma", 1));
    if (name == "geometric") return shardrand_geometric(real("p"));
    if (name == "bernoulli") return shardrand_bernoulli(real("p"));
    if (name == "randint") return shardrand_randint(sizes("low").at(0), sizes("high").at(0));
    return shardrand_random();
  }
};

TEST(CVersion, IsTheHeaders) { EXPECT_EQ(shardrand_version(), SHARDRAND_VERSION); }

TEST(CValues, AreThoseOfRealGpus) {
  for (const auto& row : read_table("compatibility/real_gpu_hashes.txt")) {
    Command command(row[1]);
    const auto generator =
        gpu_generator(command.options["gpu"].c_str(), std::stoull(command.options["seed"]));
    const Bytes drawn(dtype_named(command.options["dtype"]), command.sizes("shape"),
                      command.sizes("strides"));
    const auto draw =
        draw_by(shardrand_draw_new, generator.get(), command.distribution(), &drawn.layout);
    EXPECT_EQ(sha256(computed<std::uint8_t>(draw)), row[0]) << row[1];
  }
}

TEST(CValues, AndStatesAreThoseOfPyTorchOnACpu) {
  for (const auto& row : read_table("tables/host.txt")) {
    const auto generator = host_generator(row[0].c_str(), 42, row[1].c_str());
    const shardrand_layout scalar{SHARDRAND_FLOAT32, 0, nullptr, nullptr};
    draw_by(shardrand_draw_new, generator.get(), shardrand_normal(0, 1), &scalar);

    const auto with = split_words<double>(row[3] + " 0");
    const auto bounds = split_words<std::int64_t>(row[3]);
    const auto distribution = row[2] == "uniform"       ? shardrand_uniform(with[0], with[1])
                              : row[2] == "normal"      ? shardrand_normal(with[0], with[1])
                              : row[2] == "bernoulli"   ? shardrand_bernoulli(with[0])
                              : row[2] == "exponential" ? shardrand_exponential(with[0])
                                                        : shardrand_randint(bounds[0], bounds[1]);
    Bytes out(dtype_named(row[4]), {257, 255}, split_words<std::int64_t>(row[5]));
    EXPECT_OK(shardrand_fill(nullptr, generator.get(), distribution, &out));
    out.values.resize(out.size + SHARDRAND_HOST_STATE_SIZE);
    EXPECT_OK(
        shardrand_get_state(generator.get(), &out.values[out.size], SHARDRAND_HOST_STATE_SIZE));
    EXPECT_EQ(sha256(out.values).substr(0, 16), row[6]) << testing::PrintToString(row);
  }
}

/// An input of tables/tensor_ops.txt, such as "linear 0 20 whole".
Tensor<float> ramp(const std::string& text, const Sizes& shape) {
  const auto words = split_words<std::string>(text);
  const double low = std::stod(words[1]);
  const double high = std::stod(words[2]);
  Tensor<float> input = floats(shape);
  std::uint32_t hash = 0;
  for (float& element : input.values) {
    hash += 2654435761U;
    double value = low + (high - low) * ((hash >> 8) * 0x1p-24);
    if (words[0] == "octaves")
      value = std::exp2(std::floor(value)) * (1 + (value - std::floor(value)));
    element = static_cast<float>(words.size() > 3 ? std::floor(value) : value);
  }
  return input;
}

TEST(CValues, OfOpsThatReadTensorsAreThoseOfPyTorchsMachineCode) {
  int checked = 0;
  std::istringstream table(read_file(SHARDRAND_SOURCE_DIR "/tests/tables/tensor_ops.txt"));
  for (std::string line; std::getline(table, line);) {
    if (line.find("| float32 |") == std::string::npos) continue;
    SCOPED_TRACE(line);
    std::vector<std::string> row;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields >> std::ws, field, '|');) {
      row.push_back(field.substr(0, field.find_last_not_of(' ') + 1));
    }
    Sizes shape = split_words<std::int64_t>(row[2]);
    const auto position = split_words<std::uint64_t>(row[3]);
    const auto with = split_words<double>(row[4] + " 0 0");
    const auto generator = gpu_generator("h100-sxm", 0, "2.11");
    EXPECT_OK(shardrand_set_state(generator.get(), position.data(), SHARDRAND_STATE_SIZE));
    const auto first = ramp(row[6], shape);
    const auto last = ramp(row.back(), shape);

    const bool samples = row[0].find("multinomial") != std::string::npos;
    if (samples) shape.back() = std::stoll(row[4]);
    const Bytes out(samples ? SHARDRAND_INT64 : SHARDRAND_FLOAT32, shape);
    if (samples) {
      EXPECT_OK(shardrand_multinomial(nullptr, generator.get(), &first, &out, true,
                                      row[0] != "multinomial"));
    } else {
      const auto distribution = row[0] == "poisson"          ? shardrand_poisson()
                                : row[0] == "standard_gamma" ? shardrand_standard_gamma()
                                : row[0] == "binomial"       ? shardrand_binomial()
                                                       : shardrand_rrelu_noise(with[0], with[1]);
      const auto draw = draw_by(shardrand_draw_new, generator.get(), distribution, &out.layout);
      const shardrand_tensor inputs[] = {first, last};
      const int count = row[0] == "binomial" ? 2 : 1;
      EXPECT_OK(shardrand_draw_fill(nullptr, draw.get(), inputs, count, &out));
    }
    EXPECT_EQ(sha256(out.values).substr(0, 24), row[5]);
    EXPECT_EQ(offset_of(generator), position[2]);
    ++checked;
  }
  EXPECT_GE(checked, 16);
}

TEST(CValues, OfKeysAreThoseOfPyTorch) {
  const shardrand_key folded = shardrand_fold_in({10499958131665514997U, 0}, 1);  // tables/keys.txt
  EXPECT_EQ(folded.seed, 9114655785778546471U);
  EXPECT_EQ(folded.offset, 8196305263510532024U);

  int checked = 0;
  for (const auto& row : read_table("tables/keyed_integers.txt")) {
    if (row[0] != "int64" || row[4] == "refused") continue;
    const auto key = split_words<std::uint64_t>(row[1]);
    const auto distribution = row[2] == "None" ? shardrand_bits()
                              : row[3] == "None"
                                  ? shardrand_randint_from(std::stoll(row[2]))
                                  : shardrand_randint(std::stoll(row[2]), std::stoll(row[3]));
    const Bytes like(SHARDRAND_INT64, {7});
    const auto draw = draw_by(shardrand_draw_new_keyed, shardrand_key{key[0], key[1]}, distribution,
                              &like.layout);
    EXPECT_EQ(computed<std::int64_t>(draw), split_words<std::int64_t>(row[4]));
    ++checked;
  }
  EXPECT_GE(checked, 3);
}

TEST(CValues, OfMasksFollowTheOracle) {
  const auto scores = floats({2, 3, 8, 16});
  const auto mask = [&](shardrand_distribution distribution) {
    return computed<std::uint8_t>(
        draw_by(shardrand_draw_new, gpu_generator("a100", 7).get(), distribution, &scores.layout));
  };
  const auto flash = mask(shardrand_attention_mask(0.25, SHARDRAND_FLASH_ATTENTION));
  const auto efficient = mask(shardrand_attention_mask(0.25, SHARDRAND_EFFICIENT_ATTENTION));
  const auto aligned = mask(shardrand_dropout_mask(0.25, 0));
  const auto unaligned = mask(shardrand_dropout_mask(0.25, 4));
  for (std::size_t i = 0; i < flash.size(); ++i) {
    const auto n = static_cast<std::int64_t>(i);
    const Sizes position{n / 384, n / 128 % 3, n / 16 % 8, n % 16};
    ASSERT_EQ(flash[i], oracle::flash_keeps(7, 0, 0.25, scores.shape, position));
    ASSERT_EQ(efficient[i], oracle::efficient_keeps(7, 0, 0.25, scores.shape, position));
    ASSERT_EQ(aligned[i], uniform_of(oracle::philox(7, i / 4, 0)[i % 4]) < 0.75F);
    ASSERT_EQ(unaligned[i], uniform_of(oracle::philox(7, i, 0)[0]) < 0.75F);
  }
}

TEST(CValues, OfBernoulliWithATensorFollowTheOracle) {
  const auto p = ramp("linear 0 1", {5, 40});
  const Bytes in_place(SHARDRAND_BOOL, p.shape);
  const Bytes drawn(SHARDRAND_BOOL, p.shape);
  EXPECT_OK(shardrand_fill_bernoulli(nullptr, gpu_generator("a100", 7).get(), &p, &in_place));
  const auto draw = draw_by(shardrand_draw_new, gpu_generator("a100", 7).get(),
                            shardrand_tensor_bernoulli(), &drawn.layout);
  EXPECT_OK(shardrand_draw_fill(nullptr, draw.get(), &p, 1, &drawn));
  for (std::size_t i = 0; i < p.values.size(); ++i) {
    ASSERT_EQ(in_place.values[i], uniform_of(oracle::philox(7, i / 4, 0)[i % 4]) <= p.values[i]);
  }
  EXPECT_EQ(drawn.values, in_place.values);
}

TEST(CValues, OfMultinomialHaveTheLargestRatios) {
  const auto weights = ramp("linear 1 2", {20});
  const Tensor<std::int64_t> samples(SHARDRAND_INT64, {3});
  EXPECT_OK(shardrand_multinomial(nullptr, gpu_generator("a100", 7).get(), &weights, &samples,
                                  false, false));
  std::map<double, std::int64_t> by_inverse_ratio;
  for (std::size_t i = 0; i < weights.values.size(); ++i) {
    const double noise = -std::log(double{uniform_of(oracle::philox(7, i, 0)[0])});
    by_inverse_ratio[noise / weights.values[i]] = static_cast<std::int64_t>(i);
  }
  auto next = by_inverse_ratio.begin();
  for (const std::int64_t sample : samples.values) EXPECT_EQ(sample, next++->second);
}

TEST(CValues, OfRandpermAreFrozen) {
  const Tensor<std::int64_t> on_cpu(SHARDRAND_INT64, {10});
  EXPECT_OK(shardrand_randperm(nullptr, host_generator("x86", 42).get(), &on_cpu));
  EXPECT_EQ(on_cpu.values, (Sizes{2, 6, 1, 8, 4, 5, 0, 9, 3, 7}));  // from PyTorch 2.14

  const auto on_gpu = floats({120});
  EXPECT_OK(shardrand_randperm(nullptr, gpu_generator("a100", 42).get(), &on_gpu));
  EXPECT_EQ(sha256(on_gpu.values),  // compatibility/frozen_hashes.txt
            "db051ad5c6834e4d4cb2f0adf3e2a57029707912d623363c403cc149f8fa4d38");
}

TEST(CValues, FollowMemoryOrderOnAnyNumberOfThreads) {
  const auto out = floats({1100, 1000}, {1, 1100});
  const oracle::Result expected =
      oracle::run_distribution({{1100000}, {1}, 4, 4, 4, std::int64_t{108} * 2048, 0});
  const auto generator = gpu_generator("a100", 1);
  for (const int threads : {1, 3}) {
    const shardrand_backend cpu{SHARDRAND_CPU, threads, nullptr};
    EXPECT_OK(shardrand_manual_seed(generator.get(), 7));
    EXPECT_OK(shardrand_fill(&cpu, generator.get(), shardrand_uniform(0, 1), &out));
    for (std::size_t i = 0; i < out.values.size(); i += 997) {
      const auto [subsequence, block, place] = expected.sources[i];
      ASSERT_EQ(out.values[i], uniform_of(oracle::philox(7, subsequence, block)[place]));
    }
    EXPECT_EQ(offset_of(generator), expected.next_offset);
  }
}

TEST(CValues, OfSlicesAndShardsAreThoseOfTheWhole) {
  const auto like = floats({12, 10});
  const shardrand_range box[] = {{-3, 12, 1}, {1, 9, 3}};
  const shardrand_placement mesh[] = {{2, SHARDRAND_STRIDED_SHARD, 0, 3},
                                      {2, SHARDRAND_REPLICATE, 0, 0},
                                      {3, SHARDRAND_SHARD, 1, 0}};
  const shardrand_shard shard{mesh, 3, 8};
  const auto owned = oracle::owned_indices(
      like.shape, {2, 2, 3},
      {shardrand::strided_shard(0, 3), shardrand::replicate(), shardrand::shard(1)}, 8);
  for (const auto& generator : {gpu_generator("a100", 7), host_generator("x86", 7)}) {
    const auto whole =
        draw_by(shardrand_draw_new, generator.get(), shardrand_normal(0, 1), &like.layout);
    const auto all = computed<float>(whole);
    const auto picked = [&](const std::vector<Sizes>& indices) {
      std::vector<float> values;
      for (const std::int64_t number : oracle::gather(like.shape, indices)) {
        values.push_back(all[static_cast<std::size_t>(number)]);
      }
      return values;
    };
    EXPECT_EQ(computed<float>(draw_by(shardrand_draw_slice, whole.get(), box, 2)),
              picked({{9, 10, 11}, {1, 4, 7}}));
    EXPECT_EQ(computed<float>(draw_by(shardrand_draw_shard, whole.get(), &shard)), picked(owned));
  }
}

TEST(CValues, OfDTensorStartPastTheRanksBefore) {
  const auto like = floats({16});
  const shardrand_placement rows{2, SHARDRAND_SHARD, 0, 0};
  const shardrand_shard second{&rows, 1, 1};
  const auto generator = gpu_generator("a100", 7);
  const auto local = computed<float>(draw_by(shardrand_draw_new_dtensor, generator.get(),
                                             shardrand_uniform(0, 1), &like.layout, &second));
  ASSERT_EQ(local.size(), 8U);
  for (std::size_t i = 0; i < 8; ++i) EXPECT_EQ(local[i], uniform_of(oracle::philox(7, i, 2)[0]));
  EXPECT_EQ(offset_of(generator), 16U);
}

TEST(CValues, UnderPortableMathAreCloseButOthers) {
  shardrand_generator* portable = nullptr;
  EXPECT_OK(shardrand_generator_new("a100", nullptr, SHARDRAND_MATH_PORTABLE, 7, &portable));
  const auto close = floats({100});
  const auto exact = floats({100});
  EXPECT_OK(shardrand_fill(nullptr, portable, shardrand_normal(0, 1), &close));
  EXPECT_OK(
      shardrand_fill(nullptr, gpu_generator("a100", 7).get(), shardrand_normal(0, 1), &exact));
  shardrand_generator_free(portable);
  EXPECT_NE(close.values, exact.values);
  for (std::size_t i = 0; i < 100; ++i) EXPECT_NEAR(close.values[i], exact.values[i], 1e-5);
}

}  // namespace
