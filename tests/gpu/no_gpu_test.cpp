// The vendor's real runtime, on a machine without its GPU.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include "on_device.hpp"

namespace {

namespace sr = shardrand;

TEST(WithoutGpu, CallsFailWithTheRuntimesOwnCause) {
  int count = 0;
  const Platform::Status status = Platform::count_devices(&count);
  if (status == Platform::success) GTEST_SKIP() << "this machine has a GPU";

  sr::Generator generator(sr::Gpu::named("a100"), 0);
  float value = 0;
  const std::function<void()> calls[] = {
      [] { static_cast<void>(current_gpu(Platform::Backend{})); },
      [&] {
        sr::rand(Platform::Backend{}, generator, {&value, {1}});
      },
      [] { static_cast<void>(sr::runtime::gpu_runtime(Platform::vendor).gpu(0)); },
  };
  for (const std::function<void()>& call : calls) {
    try {
      call();
      ADD_FAILURE() << "no error";
    } catch (const sr::Error& error) {
      const std::string message = error.what();
      EXPECT_EQ(error.kind(), sr::Error::Kind::backend);
      EXPECT_EQ(message.find(Platform::name + std::string(": cannot find a GPU: ")), 0U) << message;
      EXPECT_NE(message.find(Platform::error_name(status)), std::string::npos) << message;
    }
  }
  EXPECT_EQ(generator.offset(), 0U);
}

TEST(VendorGenerators, HaveTheFunctionsThatBenchLoads) {
  constexpr auto names = Platform::generators;
  void* const library = dlopen(names.file, RTLD_LAZY);
  if (library == nullptr) GTEST_SKIP() << dlerror();
  for (const char* name : {names.create, names.destroy, names.set_stream, names.uniform_floats,
                           names.uniform_doubles, names.normal_floats, names.normal_doubles}) {
    EXPECT_NE(dlsym(library, name), nullptr) << name;
  }
  // rocRAND has had orderings only since ROCm 6.
  EXPECT_TRUE(Platform::vendor == sr::Vendor::amd || dlsym(library, names.set_ordering) != nullptr);
}

}  // namespace
