// A lambda's captured addresses are translated only for what is present.
#include "check.h"

template <class Body>
static void run(Body body) {
#pragma omp target
  body();
}

int main() {
  int counter = 0, data[4] = {0}, *p = data;
  auto bump = [&counter, p] {
    counter++;
    p[0]++;
  };
  run(bump);  // both absent: the host device follows the host addresses
  CHECK(counter == 1 && data[0] == 1);

#pragma omp target data map(tofrom : counter)
  {
    run(bump);
    CHECK(counter == 1 && data[0] == 2);
#pragma omp target data map(tofrom : data)
    {
      run(bump);
      CHECK(counter == 1 && data[0] == 2);
    }
  }
  CHECK(counter == 3 && data[0] == 3 && !MAPPED(&bump));
  return 0;
}
