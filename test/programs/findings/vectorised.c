// Built by Clang with -O2. Its loops over one member load whole structures.
#include "cases.h"

struct particle {
  float mass;
  float speed;
};

__attribute__((noinline)) static void weigh(const struct particle* restrict all, float* restrict weights) {
  for (int i = 0; i < N; i++) weights[i] = 2 * all[i].mass;
}

static bool host_reads_other_member(bool fixed) {
  static struct particle all[N];
  static float weights[N];
  for (int i = 0; i < N; i++) all[i] = (struct particle){3, 1};
#pragma omp target data map(all)  // host_reads_other_member: correct
  {
#pragma omp target
    for (int i = 0; i < N; i++) all[i].speed += 1 / all[i].mass;
    weigh(all, weights);
  }
  return fixed || (weights[0] == 6 && all[0].speed > 1);
}

static bool kernel_reads_set_member(bool fixed) {
  static struct particle all[N];
  static float weights[N];
#pragma omp target data map(alloc : all)  // kernel_reads_set_member: correct
  {
#pragma omp target
    for (int i = 0; i < N; i++) all[i].mass = 3;
#pragma omp target map(from : weights)
    weigh(all, weights);
  }
  return fixed || weights[0] == 6;
}

static bool counts_summed(bool fixed) {
  static int counts[N];
  int sum = 0;
#pragma omp target data map(counts)
  {
#pragma omp target
    for (int i = 0; i < N; i++) counts[i] = 3;
#pragma omp target update from(counts) if (fixed)
    for (int i = 0; i < N; i++) sum += counts[i];  // counts_summed: error missing-copy-back
  }
  return sum == 3 * N;
}

int main(int argc, char** argv) {
  const struct test_case cases[] = {CASE(host_reads_other_member), CASE(kernel_reads_set_member), CASE(counts_summed)};
  return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
