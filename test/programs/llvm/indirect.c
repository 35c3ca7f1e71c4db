// Each indirect function costs one transfer on each device that is used.
#include "check.h"

#pragma omp begin declare target indirect
int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }
#pragma omp end declare target

int main(void) {
  for (int device = 0; device < 3; device += 2) {
    int x = 3;
#pragma omp target map(tofrom : x) device(device)
    {
      int (*steps[])(int) = {twice, square};
      for (int i = 0; i < 2; i++) x = steps[i](x);
    }
    CHECK(x == 36);
  }
  return 0;
}
