// Doubles the samples that a struct points to.
#include <stdio.h>
#include <stdlib.h>

enum { N = 200 };

struct signal {
  int length;
  float* samples;
};

int main(void) {
  float* samples = malloc(N * sizeof *samples);
  for (int i = 0; i < N; i++) samples[i] = 3;
  struct signal s = {N, samples};

#pragma acc enter data copyin(samples[0 : N])
#pragma acc enter data copyin(s)
#pragma acc enter data attach(s.samples)
#pragma acc parallel loop present(s)
  for (int i = 0; i < s.length; i++) s.samples[i] *= 2;
#pragma acc exit data detach(s.samples)
#pragma acc exit data delete(s)
#pragma acc exit data copyout(samples[0 : N])

  float last = samples[N - 1];
  free(samples);
  printf("sample %g\n", last);
  return last != 6;
}
