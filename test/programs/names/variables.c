// The comment before a call lists the names of its items, in any order; # is a label.
#include <stdlib.h>

void* acc_copyin(void* host, size_t bytes);
int acc_is_present(void* host, size_t bytes);

struct grid {
  int cells;
  double* field;
};

enum { rows_used = 3 };
#define SKIPPED 2
#define HIDDEN _Pragma("acc update device(first[0:4]) if_present")

double table[8];  // declared

__attribute__((noinline)) static void arguments(double* left, double* right, int n) {
  // names: left right
#pragma acc update device(left[0 : n], right[1 : n - 1]) if_present
}

__attribute__((noinline)) static void late(double* sometimes) {
  // names: - | sometimes
#pragma acc update device(sometimes[0 : 1]) if_present
}

__attribute__((noinline)) static double* either(double* a, double* b, int which) {
  return which ? a : b;
}

int main(int argc, char** argv) {
  static float kept[4];
  int local[6] = {0};
  int length = argc + 3;
  double stack[length];
  double* heap = calloc(16, sizeof *heap);
  double* other = calloc(16, sizeof *other);
  double* alias = heap;
  struct grid grid = {16, other};
  struct grid* pointer = &grid;
  double* rows[rows_used];
  int secret = 0x5ec2e7ed;

  // names: table kept local stack heap
  // clang-format off
#pragma acc enter data copyin(table, kept, /* other, */ local) \
    create(stack[0:length], heap[0:16])
  // clang-format on
  // names: alias
#pragma acc update device(alias[0 : 16])
  // names: heap
#pragma acc update device(heap[SKIPPED : 4])
  // names: heap alias
#pragma acc update device(heap[0 : 4], alias[length : 4])
  // names: # #
#pragma acc update device(heap[0 : 4], alias[0 : 4])  // twins

  // names: grid
#pragma acc enter data copyin(grid)
  // names: grid grid.field grid.field grid.field
#pragma acc enter data copyin(grid.field[0 : 16])
  // names: pointer->cells
#pragma acc update device(pointer->cells)
  for (int i = 0; i < rows_used; ++i) {
    rows[i] = calloc(4, sizeof(double));
    // names: rows[i]
#pragma acc update device(rows[i][0 : 4]) if_present
  }

  // names: local alias secret
#pragma acc serial present(local)
  local[0] = secret + (int)alias[0];

  double* first = calloc(4, sizeof *first);
  // names: first
  HIDDEN;
  // names: first
  acc_copyin((void*)&first[1], sizeof *first);
  for (int i = 0; i < 2; ++i) {
    // names: #
    acc_is_present(either(heap, other, i), sizeof *heap);
  }

  arguments(heap, other, 4);
  arguments(other, heap, 4);
  late(NULL);
  late(heap);
  return argc > 1 ? system(argv[1]) : 0;  // NOLINT(bugprone-command-processor)
}
