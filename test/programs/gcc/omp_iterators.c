// GCC 16's calls for `map(iterator(i = 0 : 3), tofrom : rows[i][0 : 10])`. Earlier releases are
// given the rows one by one.
#include <dlfcn.h>
#include <stdint.h>

#include "gcc_calls.h"

enum { ROWS = 3, LENGTH = 10 };

static int storage[ROWS][2 * LENGTH], *rows[ROWS], total;

static void kernel(void* arguments) { (void)arguments; }

typedef struct {
  size_t count, sizes[2 * ROWS + 1];
  void* addresses[2 * ROWS + 1];
  unsigned short kinds[2 * ROWS + 1];
  uintptr_t iterators[2][1 + 2 * ROWS];
} List;

static void add(List* list, void* address, size_t size, unsigned short kind) {
  list->addresses[list->count] = address;
  list->sizes[list->count] = size;
  list->kinds[list->count++] = kind;
}

static void add_rows(List* list, unsigned short kind) {
  const int is_pointer = kind == ATTACH || kind == DETACH;
  const int has_iterators = dlsym(dlopen("libgomp.so.1", RTLD_LAZY), "omp_target_memset") != NULL;
  uintptr_t* words = list->iterators[is_pointer];
  if (has_iterators) add(list, words, SIZE_MAX, kind);
  *words++ = ROWS;
  for (int i = 0; i < ROWS; ++i) {
    void* address = is_pointer ? (void*)&rows[i] : rows[i];
    *words++ = (uintptr_t)address;
    *words++ = is_pointer ? 0 : LENGTH * sizeof(int);
    if (!has_iterators) add(list, address, words[-1], kind);
  }
}

#define ITEMS(list) (list).count, (list).addresses, (list).sizes, (list).kinds

int main(void) {
  for (int i = 0; i < ROWS; ++i) rows[i] = storage[i];
#pragma omp target enter data map(to : rows)
  List enter = {0}, update = {0}, launch = {0}, leave = {0};
  void* no_sizes[] = {NULL};
  add_rows(&enter, TO);
  add_rows(&enter, ATTACH);
  GOMP_target_enter_exit_data(-1, ITEMS(enter), 0, NULL);
  add_rows(&update, FROM);
  GOMP_target_update_ext(-1, ITEMS(update), 0, NULL);
  add_rows(&launch, TOFROM);
  add(&launch, &total, sizeof total, TOFROM);
  GOMP_target_ext(-1, kernel, ITEMS(launch), 0, NULL, no_sizes);
  add_rows(&leave, FROM);
  add_rows(&leave, DETACH);
  GOMP_target_enter_exit_data(-1, ITEMS(leave), EXIT_DATA, NULL);
#pragma omp target exit data map(release : rows)
}
