// Mapping in global constructors and destructors and in an atexit handler.
#include "check.h"

static int early[4];

struct Resident {
  int cells[8] = {1};
  Resident() {
#pragma omp target enter data map(to : cells)
  }
  ~Resident() {
#pragma omp target exit data map(from : cells)
    if (cells[0] != 3 || MAPPED(cells)) _Exit(1);
  }
};
static Resident resident;

static void bump() {
  int* cells = resident.cells;
#pragma omp target
  cells[0]++;
}

__attribute__((constructor)) static void before_main() {
#pragma omp target enter data map(to : early)  // never released
}

int main() {
  CHECK(MAPPED(early) && MAPPED(resident.cells) && std::atexit(bump) == 0);
  bump();
  CHECK(resident.cells[0] == 1);
  return 0;
}
