#include <shardrand/shardrand.h>
#include <stdio.h>

int main(void) {
  shardrand_generator* gen = NULL;
  shardrand_generator_new("rtx-4090", NULL, SHARDRAND_MATH_GPU, 42, &gen);
  float x[3];
  const shardrand_tensor out = {x, sizeof x, {SHARDRAND_FLOAT32, 1, (int64_t[]){3}, NULL}};
  if (shardrand_fill(NULL, gen, shardrand_normal(0, 1), &out)) puts(shardrand_last_error());
  shardrand_generator_free(gen);
  printf("%.4f %.4f %.4f\n", x[0], x[1], x[2]);
  return 0;
}
