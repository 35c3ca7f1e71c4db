// Pooled pointees come and go under live pointers; one that regains its address is not re-attached.
#include "check.h"

enum { SLOTS = 3, N = 24 };
struct holder {
  int* slot[SLOTS];
};

int main(void) {
  static int store[SLOTS][N];
  struct holder h = {{store[0], store[1], store[2]}};
#pragma omp target enter data map(to : h)
  for (int round = 0; round < 4; round++) {  // one block, reused each time
#pragma omp target map(alloc : h) map(tofrom : h.slot[0][0 : N])
    h.slot[0][0]++;
  }
  for (int round = 0; round < 9; round++) {  // three blocks, freed in a changing order
    for (int i = 0; i < SLOTS; i++) {
#pragma omp target enter data map(to : h.slot[i][0 : N])
    }
#pragma omp target
    for (int i = 0; i < SLOTS; i++) h.slot[i][1] += i + 1;
    for (int i = 0; i < SLOTS; i++) {
      int next = round % 2 ? (i + round) % SLOTS : SLOTS - 1 - i;
      CHECK(store[next][1] == round * (next + 1));
#pragma omp target exit data map(from : h.slot[next][0 : N])
    }
  }
#pragma omp target exit data map(release : h)
  CHECK(store[0][0] == 4 && store[0][1] == 9 && store[2][1] == 27);
  return 0;
}
