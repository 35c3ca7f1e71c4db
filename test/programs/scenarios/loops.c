// loops NAME [fixed]: loops that map data each time round. With `fixed`, each has the directives
// that a careful programmer would add, and computes the same.
#include <stdio.h>
#include <string.h>

enum { n = 4096, few = 32, steps = 12 };
static double a[n], b[n];
static int fixed;

// The host changes the field once, half way.
static double round_trips(void) {
#pragma omp target enter data map(to : a) if (fixed)
  for (int step = 0; step < steps; ++step) {
    if (step == steps / 2) {
#pragma omp target update from(a) if (fixed)
      a[7] = 1000;
#pragma omp target update to(a) if (fixed)
    }
#pragma omp target map(tofrom : a)  // ROUND TRIP
    for (int i = 0; i < n; ++i) a[i] += 1;
  }
#pragma omp target exit data map(from : a) if (fixed)
  return a[7] + a[8];
}

// Each kernel spoils its input, so each upload is needed.
static double scratch(void) {
#pragma omp target enter data map(alloc : a) map(to : b) if (fixed)
  for (int step = 0; step < steps; ++step) {
#pragma omp target update to(a) if (fixed)
#pragma omp target map(to : a) map(tofrom : b)
    for (int i = 0; i < n; ++i) b[i] += a[i] += 1;
  }
#pragma omp target exit data map(release : a) map(from : b) if (fixed)
  return b[7];
}

static double deep(void) {
  struct {
    double* cells;
    double weights[few];
  } grid = {a, {2}};
#pragma omp target data map(to : grid) map(tofrom : grid.cells[0 : n]) if (fixed)
  for (int step = 0; step < steps; ++step) {
#pragma omp target map(to : grid) map(tofrom : grid.cells[0 : n])
    for (int i = 0; i < n; ++i) grid.cells[i] += grid.weights[0];
  }
  return a[7];
}

// libgomp puts these in one block with the arguments, and uploads them together.
static double small_arrays(void) {
  double first[few] = {1};
  double second[few] = {2};
  double sum = 0;
#pragma omp target data map(to : first, second) if (fixed)
  for (int step = 0; step < steps; ++step) {
#pragma omp target map(to : first, second) map(tofrom : sum)
    sum += first[0] + second[0];
  }
  return sum;
}

// No kernel writes the table, and the host does not change it.
static double idle_updates(void) {
#pragma omp target data map(to : a) map(tofrom : b)
  for (int step = 0; step < steps; ++step) {
#pragma omp target update to(a) if (!fixed)
#pragma omp target
    for (int i = 0; i < n; ++i) b[i] += a[i];
#pragma omp target update from(a) if (!fixed)
  }
  return b[7];
}

// Each kernel reads one array whole, and writes the inside of the other.
static double interior(void) {
#pragma omp target data map(tofrom : a, b) if (fixed)
  for (int step = 0; step < steps; ++step) {
#pragma omp target map(to : a[0 : n]) map(tofrom : b[1 : n - 2])
    for (int i = 1; i < n - 1; ++i) b[i] = a[i - 1] + a[i + 1];
#pragma omp target map(to : b[0 : n]) map(tofrom : a[1 : n - 2])
    for (int i = 1; i < n - 1; ++i) a[i] = b[i - 1] + b[i + 1];
  }
  return a[7];
}

// The second kernel's copy is made from the host's, so each result must come back.
static double private_copy(void) {
  double sum = 0;
#pragma omp target data map(to : a) if (fixed)
  for (int step = 0; step < steps; ++step) {
#pragma omp target map(tofrom : a)
    for (int i = 0; i < n; ++i) a[i] += 1;
#pragma omp target update from(a) if (fixed)
#pragma omp target firstprivate(a) map(tofrom : sum)
    sum += a[7];
  }
  return sum;
}

int main(int count, char** words) {
  if (count < 2) return 2;
  fixed = count > 2;
  for (int i = 0; i < n; ++i) a[i] = i + 1;
  const char* names[] = {"round_trips",  "scratch",  "deep",        "small_arrays",
                         "idle_updates", "interior", "private_copy"};
  double (*const loops[])(void) = {round_trips,  scratch,  deep,        small_arrays,
                                   idle_updates, interior, private_copy};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    if (strcmp(words[1], names[i]) == 0) printf("%g\n", loops[i]());
  }
  return 0;
}
