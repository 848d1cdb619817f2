#include "runtime/gpu_module.hpp"

#include <dlfcn.h>

#include "helpers.hpp"
#include "module_stamp.hpp"
#include "shell.hpp"

namespace {

namespace sr = shardrand;
using GpuModule = InTemporaryFolder;

const sr::runtime::GpuRuntime& load(const std::string& name) {
  void* const module = sr::runtime::load_gpu_module("hip", MOCK_MODULES "/" + name + ".so");
  return *reinterpret_cast<decltype(&shardrand_module_runtime)>(
      dlsym(module, "shardrand_module_runtime"))();
}

void expect_refused(const std::string& name, const std::vector<std::string>& phrases) {
  try {
    load(name);
    ADD_FAILURE() << name << " was loaded";
  } catch (const sr::Error& error) {
    const std::string message = error.what();
    EXPECT_EQ(error.kind(), sr::Error::Kind::backend);
    EXPECT_EQ(message.find("hip: cannot load the back end: "), 0U) << message;
    EXPECT_NE(message.find(name + ".so"), std::string::npos) << message;
    for (const std::string& phrase : phrases) {
      EXPECT_NE(message.find(phrase), std::string::npos) << message;
    }
  }
}

TEST_F(GpuModule, OneOfThisBuildLoads) {
  EXPECT_EQ(load("same_build").gpu(7), sr::Gpu::named("amd:7:256"));
}

TEST_F(GpuModule, AnyOtherIsRefusedWithBothStamps) {
  expect_refused("other_release", {sr::runtime::module_stamp, "shardrand 0.9.0"});
  expect_refused("other_headers", {sr::runtime::module_stamp, "0123456789abcdef"});
  expect_refused("unstamped", {sr::runtime::module_stamp, "an unknown release"});
  expect_refused("missing", {"No such file"});
}

TEST_F(GpuModule, TheStampFollowsTheReleaseAndEveryHeader) {
  const auto stamp = [&](const std::string& release, const std::string& draw,
                         const std::string& view) {
    write("draw.hpp", draw);
    write("view.hpp", view);
    return output_of("'" CMAKE "' -DRELEASE=" + release +
                     " '-DHEADERS=draw.hpp;view.hpp' -DOUTPUT=stamp -P '" SHARDRAND_SOURCE_DIR
                     "/src/runtime/module_stamp.cmake' && cat stamp");
  };
  const std::string first = stamp("1.0.0", "int a, b;", "int c, d;");
  EXPECT_EQ(stamp("1.0.0", "int a, b;", "int c, d;"), first);
  EXPECT_NE(stamp("1.0.1", "int a, b;", "int c, d;"), first);
  EXPECT_NE(stamp("1.0.0", "int b, a;", "int c, d;"), first);
  EXPECT_NE(stamp("1.0.0", "int a, b;", "int d, c;"), first);
}

}  // namespace
