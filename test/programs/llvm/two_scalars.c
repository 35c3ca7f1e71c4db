// A hash of either scalar must not give it away, even to one who knows the other.
#include "check.h"

int main(void) {
  long known = 0, secret = 123456789012345;
#pragma omp target data map(to : known, secret)
  CHECK(MAPPED(&secret));
  return 0;
}
