// An update re-sends or restores every attached pointer of the entry, with 1, 2 and 5 of them.
#include "check.h"

enum { SLOTS = 5, N = 4 };
static struct {
  int tag;
  int* slot[SLOTS];
} h;
static int first[SLOTS][N], second[SLOTS][N];
static const int order[SLOTS] = {3, 0, 4, 2, 1};

static void attach(int i, int* pointee) {
  h.slot[i] = pointee;
#pragma omp target enter data map(to : h.slot[i][0 : N])
}

static void update_both_ways(int count) {
  int tag = ++h.tag;
#pragma omp target update to(h)
#pragma omp target update to(h.tag)
#pragma omp target
  h.tag++;
#pragma omp target update from(h.tag)
#pragma omp target update from(h)
  CHECK(h.tag == tag + 1);
  for (int k = 0; k < count; k++) {
    int i = order[k];
    CHECK(h.slot[i] == first[i] || h.slot[i] == second[i]);
    CHECK(device_pointer(&h.slot[i]) == DEVICE_ADDRESS(h.slot[i]));
  }
}

static void with_pointers(int count) {
#pragma omp target enter data map(to : h)
  for (int k = 0; k < count; k++) attach(order[k], first[order[k]]);
  update_both_ways(count);
  for (int k = 0; k < count; k += 2) attach(order[k], second[order[k]]);
  update_both_ways(count);
  for (int i = 0; i < SLOTS; i++) {
#pragma omp target exit data map(release : first[i], second[i])
  }
#pragma omp target exit data map(from : h)
  CHECK(!MAPPED(&h) && !MAPPED(first[3]) && h.slot[3] == second[3]);
}

int main(void) {
  with_pointers(1);
  with_pointers(2);
  with_pointers(5);
  return 0;
}
