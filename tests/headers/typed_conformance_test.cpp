#include <complex>
#include <cstring>

#include "conformance.hpp"
#include "shardrand/detail/evaluate/fill_list.hpp"
#include "shardrand/typed_draw.hpp"

// A back end made of typed draws: each worker copies its elements to the view.
namespace {

namespace sr = shardrand;
using Put = std::function<void(std::int64_t number, const void* element)>;

template <class Distribution, class T>
bool try_type(const sr::Draw& draw, std::int64_t workers, const Put& put) {
  if (draw.dtype() != sr::dtype_of<T>) return false;
  const sr::TypedDraw<Distribution, T> typed(draw);
  for (std::int64_t worker = 0; worker < workers; ++worker) {
    typed.for_each(worker, workers, [&](std::int64_t number, T element) { put(number, &element); });
  }
  for (std::int64_t number = 0; number < typed.numel(); number += 1 + typed.numel() / 50) {
    const T element = typed.at(number);
    put(~number, &element);
  }
  return true;
}

template <class Distribution, class... Types>
bool try_types(const sr::Draw& draw, std::int64_t workers, const Put& put) {
  return std::string(sr::detail::distribution_of(draw)) == sr::detail::name_of<Distribution> &&
         (try_type<Distribution, Types>(draw, workers, put) || ...);
}

template <class Distribution, class... Others>
constexpr auto try_floats =
    try_types<Distribution, float, double, sr::Float16, sr::BFloat16, Others...>;
template <class Distribution>
constexpr auto try_complex =
    try_floats<Distribution, std::complex<float>, std::complex<double>, std::complex<sr::Float16>>;
template <class Distribution, class... Others>
constexpr auto try_numbers = try_floats<Distribution, std::uint8_t, std::int8_t, std::int16_t,
                                        std::int32_t, std::int64_t, Others...>;

void fill(const sr::Draw& draw, const sr::View& out) {
  sr::detail::plan_of(draw).require_fit(out);
  const auto size = static_cast<std::int64_t>(size_of(draw.dtype()));
  const oracle::Sizes addresses = oracle::addresses_of(
      {out.shape().begin(), out.shape().end()}, {out.strides().begin(), out.strides().end()});
  std::vector<int> visits(addresses.size());
  // `for_each` writes an element. Then `at`, under the complement of its number, checks it.
  const Put put = [&](std::int64_t number, const void* element) {
    const auto position = static_cast<std::size_t>(number < 0 ? ~number : number);
    void* to = static_cast<char*>(out.data()) + addresses.at(position) * size;
    if (number < 0) {
      EXPECT_EQ(std::memcmp(to, element, size_of(draw.dtype())), 0) << "at " << position;
    } else {
      std::memcpy(to, element, size_of(draw.dtype()));
      ++visits[position];
    }
  };
  static std::size_t calls = 0;
  const std::int64_t workers = std::array{1, 2, 7, 100, 5000}[calls++ % 5];
  bool served = false;
  for (const auto attempt :
       {try_complex<sr::Uniform>, try_complex<sr::Normal>, try_floats<sr::LogNormal>,
        try_floats<sr::Exponential>, try_floats<sr::Cauchy>, try_numbers<sr::Geometric>,
        try_numbers<sr::Bernoulli, bool>, try_numbers<sr::Random, bool>,
        try_numbers<sr::RandInt, bool, std::uint16_t, std::uint32_t, std::uint64_t>,
        try_types<sr::DropoutMask, bool>, try_types<sr::AttentionMask, bool>,
        try_types<sr::Bits, std::int8_t, std::uint16_t, std::int32_t, std::int64_t>}) {
    served = served || attempt(draw, workers, put);
  }
  EXPECT_TRUE(served);
  EXPECT_TRUE(visits == std::vector(visits.size(), 1)) << workers << " workers";
}

Backend typed_backend() {
  Backend backend{
      "typed",
      [](const sr::Draw& draw, const sr::View& out, cases::Bytes& /*memory*/) { fill(draw, out); },
      [](const std::vector<sr::Draw>& draws, const std::vector<sr::View>& views,
         cases::Bytes& /*memory*/) {
        sr::detail::in_rounds(sr::detail::plans_of(draws), views);  // for its checks
        for (std::size_t i = 0; i < draws.size(); ++i) fill(draws[i], views[i]);
      }};
  backend.serves_any_plan = false;
  return backend;
}

INSTANTIATE_TEST_SUITE_P(Typed, Conformance, testing::Values(typed_backend()), backend_name);

}  // namespace
