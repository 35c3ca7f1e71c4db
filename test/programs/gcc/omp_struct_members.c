/* Sibling members, an attached pointer, a declare target variable and the memory routines. */
#include <assert.h>
#include <omp.h>

#pragma omp declare target
int offset = 100;
#pragma omp end declare target

struct record {
  int first;
  char unused[6000];
  int second;
  int* values;
};

int main(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int values[16] = {0}, mirror[16] = {0};
  struct record r = {.first = 1, .second = 2, .values = values};

  offset = 200;
#pragma omp target update to(offset)
  offset = 300;
#pragma omp target map(to : r.first) map(tofrom : r.second, r.values, r.values[0 : 16])
  {
    for (int i = 0; i < 16; i++) r.values[i] = offset + i;
    r.second += r.first++;
  }
  assert(r.first == 1 && r.second == 3 && r.values == values && values[15] == 215);

  int* block = omp_target_alloc(sizeof mirror, device);
  int failed = omp_target_memcpy(block, values, sizeof values, 0, 0, device, host);
  failed |= omp_target_associate_ptr(mirror, block, sizeof mirror, 0, device);
#pragma omp target map(tofrom : mirror)
  mirror[2] += 1;
  assert(mirror[2] == 0);
#pragma omp target update from(mirror[2 : 2])
  assert(mirror[2] == 203 && mirror[3] == 203 && mirror[4] == 0);
  failed |= omp_target_disassociate_ptr(mirror, device);
  omp_target_free(block, device);
  return failed;
}
