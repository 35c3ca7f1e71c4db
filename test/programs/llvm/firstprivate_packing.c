// Firstprivate data of odd sizes and alignments is packed into one block up to 1024 bytes an item.
#include <string.h>

#include "calls.h"
#include "check.h"

int main(void) {
  _Alignas(16) static char store[2048];
  memset(store, 1, sizeof store);
  _Alignas(16) char three[3] = {3}, below[1023] = {4}, limit[1024] = {5}, above[1025] = {6};
  _Alignas(16) char odd[7] = {7};
  int got = 0;
#pragma omp target firstprivate(three, below, odd, limit, above) map(from : got)
  got = three[0]++ + below[0]++ + odd[0]++ + limit[0]++ + above[0]++;
  CHECK(got == 25 && three[0] == 3 && above[0] == 6);

  // The same kernel again, with its five arrays at addresses that no compiler would choose.
  static const int sizes[] = {2, 3, 6, 13, 24, 1023, 1024, 1025};
  for (int round = 0; round < 64; round++) {
    got = 0;
    Items list = one_item(&got, &got, sizeof got, FROM | TARGET_PARAM);
    for (int i = 0; i < 5; i++) {
      char* at = store + (round * 5 + i * 3) % 17;
      add_item(&list, at, at, sizes[(round / 8 * i + round) % 8], TO | PRIVATE | TARGET_PARAM);
    }
    CHECK(call_kernel(DEFAULT_DEVICE, list) == 0);
    CHECK(got == 5 && store[round % 17] == 1);
  }
  return 0;
}
