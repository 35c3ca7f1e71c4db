// An implicit map that extends before or after a present section uses that section's entry.
#include "check.h"

static void through_section(int first, int count) {
  int a[30] = {0};
#pragma omp target data map(tofrom : a[first : count])
  {
#pragma omp target
    a[first] = 7;
    CHECK(a[first] == 0 && MAPPED(a) == (first == 0) && MAPPED(a + 29) == (first + count == 30));
  }
  CHECK(a[first] == 7 && !MAPPED(a + first));
}

int main(void) {
  through_section(0, 10);
  through_section(20, 10);
  through_section(10, 10);

  int a[30] = {0};
#pragma omp target data map(tofrom : a[5 : 5])
#pragma omp target data map(tofrom : a[20 : 5])
#pragma omp target  // spans two entries and finds the first
  a[5] = 1;
  CHECK(a[5] == 1 && !MAPPED(a + 5) && !MAPPED(a + 20));
  return 0;
}
