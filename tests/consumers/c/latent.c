// Draws a diffusion latent from each of PyTorch's two streams, and samples a token.
#include <shardrand/shardrand.h>
#include <stdio.h>
#include <stdlib.h>

static void check(shardrand_status status) {
  if (status == SHARDRAND_OK) return;
  fprintf(stderr, "%s\n", shardrand_last_error());
  exit(1);
}

int main(void) {
  shardrand_generator *cpu, *gpu;  // torch.manual_seed(42) seeds both
  check(shardrand_generator_new_host("x86", NULL, 42, &cpu));
  check(shardrand_generator_new("rtx-4090", NULL, SHARDRAND_MATH_GPU, 42, &gpu));

  static float x[4 * 64 * 64];
  const int64_t shape[] = {1, 4, 64, 64};
  const shardrand_tensor latent = {x, sizeof x, {SHARDRAND_FLOAT32, 4, shape, NULL}};
  check(shardrand_fill(NULL, cpu, shardrand_normal(0, 1), &latent));  // 1.9269, 1.4873...
  printf("cpu %.4f %.4f\n", x[0], x[1]);
  check(shardrand_fill(NULL, gpu, shardrand_normal(0, 1), &latent));  // 0.1940, 2.1614...
  printf("gpu %.4f %.4f\n", x[0], x[1]);

  float p[] = {0, 0.2f, 0.3f, 0.5f};
  int64_t token;
  const int64_t vocabulary = 4, one = 1;
  const shardrand_tensor weights = {p, sizeof p, {SHARDRAND_FLOAT32, 1, &vocabulary, NULL}};
  const shardrand_tensor sample = {&token, sizeof token, {SHARDRAND_INT64, 1, &one, NULL}};
  check(shardrand_multinomial(NULL, gpu, &weights, &sample, false, false));
  printf("token %d\n", (int)token);

  shardrand_generator_free(cpu);
  shardrand_generator_free(gpu);
  return 0;
}
