/* Declare-target globals: infinite reference counts, a link variable and a global pointer. */
#include "check.h"

#pragma omp declare target
int table[4] = {1, 2, 3, 4};
int* cursor;
static int lookup(int i) { return table[i]; }
#pragma omp end declare target
int linked[32];
#pragma omp declare target link(linked)

int main(void) {
  int got = 0, heap[5] = {9, 8, 7, 6, 5};
  table[0] = 100;
#pragma omp target map(tofrom : table, got) /* already present: the table is not copied */
  {
    got = lookup(0);
    table[1] = 20;
  }
  CHECK(got == 1 && table[1] == 2);
#pragma omp target exit data map(delete : table) /* cannot remove it */
#pragma omp target update to(table[0 : 1])
#pragma omp target update from(table[1 : 1])
#pragma omp target map(from : got)
  got = lookup(0);
  CHECK(MAPPED(table) && got == 100 && table[1] == 20);

  CHECK(!MAPPED(linked));
  linked[3] = 4;
#pragma omp target map(tofrom : linked)
  linked[3] *= 3;
  CHECK(linked[3] == 12 && !MAPPED(linked));

  cursor = heap;
#pragma omp target enter data map(to : cursor[0 : 5])
#pragma omp target
  cursor[4] = 0;
#pragma omp target exit data map(from : cursor[0 : 5])
  CHECK(cursor == heap && heap[4] == 0 && !MAPPED(heap));
  return 0;
}
