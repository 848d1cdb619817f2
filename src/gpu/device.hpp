#pragma once

#include <string>

#include "shardrand/error.hpp"
#include "shardrand/profile.hpp"

// Host code here and in dispatch.hpp reaches a vendor's runtime through an `Api`: a table of its
// types and functions under common names. See cuda/api.hpp.
namespace shardrand::detail::gpu {

/// Turns a failed call into our error, which says what we were `doing` and the vendor's cause.
template <class Api>
void check(typename Api::Status status, const char* doing) {
  if (status == Api::success) return;
  static_cast<void>(Api::take_last_error());  // or the caller's next check would find it again
  const std::string name = Api::error_name(status);
  const std::string cause = Api::error_text(status);
  throw Error(Error::Kind::backend, std::string(Api::name) + ": cannot " + doing + ": " +
                                        (cause == name ? name : cause + " (" + name + ")"));
}

template <class Api>
int current_device() {
  int count = 0;
  int device = 0;
  // Without a GPU, only the count's error gives the cause on every runtime.
  check<Api>(Api::count_devices(&count), "find a GPU");
  check<Api>(Api::get_device(&device), "find the current GPU");
  return device;
}

template <class Api>
Gpu describe_device(int device) {
  int multiprocessors = 0;
  int threads = 0;
  check<Api>(Api::get_attribute(&multiprocessors, Api::multiprocessors, device), "query the GPU");
  check<Api>(Api::get_attribute(&threads, Api::threads_per_multiprocessor, device),
             "query the GPU");
  return {Api::vendor, multiprocessors, threads};
}

template <class Api>
Gpu current_gpu() {
  return describe_device<Api>(current_device<Api>());
}

template <class Api>
bool is_capturing(typename Api::Stream stream) {
  if (stream == nullptr) return false;  // no graph can capture the default stream
  auto status = Api::not_capturing;
  check<Api>(Api::get_capture_status(stream, &status), "query the stream");
  return status != Api::not_capturing;
}

}  // namespace shardrand::detail::gpu
