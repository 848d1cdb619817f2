#include "runtime/backend.hpp"

#include "runtime/gpu_runtime.hpp"
#include "shardrand/cpu.hpp"

namespace shardrand::runtime {

void run(const Backend& backend, const detail::Plan& plan, const detail::Inputs& inputs,
         const View& out) {
  if (backend.gpu) return gpu_runtime(*backend.gpu).enqueue(backend, plan, inputs, out);
  run(Cpu{backend.threads}, plan, inputs, out);
}

void run(const Backend& backend, const std::vector<const detail::Plan*>& plans,
         const std::vector<View>& views) {
  if (backend.gpu) return gpu_runtime(*backend.gpu).enqueue(backend, plans, views);
  run(Cpu{backend.threads}, plans, views);
}

void run(const Backend& backend, const detail::Multinomial& op, const View& out) {
  if (backend.gpu) return gpu_runtime(*backend.gpu).enqueue(backend, op, out);
  run(Cpu{backend.threads}, op, out);
}

void advance(const Backend& backend, const StateTensors& state, std::uint64_t increment) {
  if (backend.gpu) return gpu_runtime(*backend.gpu).enqueue_advance(backend, state, increment);
  advance(Cpu{backend.threads}, state, increment);
}

void run_to_host(const Backend& backend, const detail::Plan& plan, const View& out) {
  if (backend.gpu) return gpu_runtime(*backend.gpu).compute_and_copy(backend, plan, out);
  run(backend, plan, {}, out);
}

}  // namespace shardrand::runtime
