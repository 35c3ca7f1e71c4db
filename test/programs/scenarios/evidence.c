// Does each thing that `record --contents` should notice, and prints what it has done in the words
// of a text trace. A line starts with what it takes to see that: a look, a guard or a watchpoint.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 300, BYTES = N * sizeof(int), LARGE = 1 << 16 };

static volatile int sink;

static void saw(const char* means, const char* kind, const void* at, size_t bytes,
                const char* more) {
  printf("%s saw %s %p %zu %s\n", means, kind, at, bytes, more);
}

static void saw_at(const char* means, const char* kind, const void* at, size_t bytes, int line) {
  printf("%s saw %s %p %zu .*evidence.c:%d:\n", means, kind, at, bytes, line);
}

// Every byte differs from that of any other `value`.
static int* filled(int value) { return memset(malloc(BYTES), value, BYTES); }

static void stale_on_device(void) {
  int* rates = filled(1);
  int sum = 0;
#pragma omp target enter data map(to : rates[0 : N])
  memset(rates, 2, 40);
#pragma omp target map(to : rates[0 : N]) map(tofrom : sum)
  sum += rates[0];
#pragma omp target exit data map(release : rates[0 : N])
  saw("look", "host-wrote", rates, 40, "before");
  saw("look", "host-newer", rates, 40, "launch count=40");
  saw("watchpoint", "kernel-read-stale", rates, 1, "kernel count=1");
}

// The last thread of a team changes what the host has changed too.
static void stale_for_another_thread(void) {
  int* cells = filled(1);
#pragma omp target data map(to : cells[0 : N])
  for (int round = 0; round < 2; round++) {
    if (round == 1) cells[N - 1] = -1;
#pragma omp target parallel for num_threads(2) schedule(static)
    for (int i = 0; i < N; i++) cells[i] = cells[i] * 3 + 1;
  }
  saw("watchpoint", "kernel-read-stale", cells + N - 1, 1, "kernel count=1");
}

#pragma omp declare target
int declared = 0x01010101;
#pragma omp end declare target

static void stale_declared(void) {
  int copy = 0;
  declared = 0x02020202;
#pragma omp target map(from : copy)
  copy = declared;
  saw("look", "host-newer", &declared, 4, "launch count=4");
  saw("watchpoint", "kernel-read-stale", &declared, 1, "kernel count=1");
#pragma omp target update to(declared)
}

static void dropped(void) {
  int* results = filled(0);
#pragma omp target enter data map(to : results[0 : N])
#pragma omp target
  for (int i = 0; i < N; i++) results[i] = -1;
#pragma omp target update from(results[0 : 101])
#pragma omp target exit data map(delete : results[0 : N])
  saw_at("watchpoint", "host-read", (char*)results + BYTES - 1, 1, __LINE__ + 1);
  sink = results[N - 1];
  saw("look", "device-wrote", results, BYTES, "kernel");
  saw("look", "device-newer", results + 101, BYTES - 404, "removal count=796");
}

static void needless_copies(void) {
  int* table = filled(3);
#pragma omp target data map(tofrom : table[0 : N])
  {
#pragma omp target update to(table[0 : N])
  }
  saw("look", "uploaded", table, BYTES, "after count=1200 value");
  saw("look", "uploaded", table, BYTES, "after value");
  saw("look", "downloaded", table, BYTES, "after value");
}

static void unset(void) {
  int *input = filled(1), *half = filled(1);
  float* source = malloc(BYTES);
  double scaled = 0;
  int sum = 0;
#pragma omp target map(alloc : input[0 : N]) map(tofrom : sum)
  for (int i = 0; i < N; i++) sum += input[i];
  saw("look", "unset", input, BYTES, "launch count=1200");
  saw("look", "poison-computed", &sum, 4, "kernel count=4");
  saw("watchpoint", "kernel-read-unset", input, 1, "kernel count=1");
#pragma omp target map(alloc : source[0 : N]) map(tofrom : scaled)
  scaled = 2.5 * source[7] + 1;
  saw("look", "poison-spread", (char*)&scaled + 4, 4, "kernel count=4");
  float copy[N];
#pragma omp target map(alloc : source[0 : N]) map(from : copy)
  for (int i = 0; i < N; i++) copy[i] = 2 * source[i];
  saw("guard", "poison-spread", copy, BYTES, "kernel count=1200");
#pragma omp target map(from : half[0 : N])
  for (int i = 0; i < N / 2; i++) half[i] = i;
  saw("look", "unset-downloaded", half + N / 2, BYTES / 2, "after count=600 value=0x258");
}

static void out_of_bounds(void) {
  int *read = filled(1), *written = filled(1), *small = filled(1);
#pragma omp target enter data map(to : read[0 : 100])
#pragma omp target enter data map(to : written[0 : 99])
#pragma omp target
  written[101] = read[N - 1] + 7;
#pragma omp target exit data map(release : read[0 : 100], written[0 : 99])
  saw("guard", "overrun", read, 400, "kernel count=[0-9]+$");
  saw("guard", "overrun", written, 396, "kernel count=[0-9]+ value=0x1");
#pragma omp target data map(to : small[0 : N + 1])
  saw("look", "oversized", small, BYTES + 4, "before count=1200");
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): only the addresses are used.
static void freed(void) {
  int *block = filled(1), *grown = filled(1);
  int* pages = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp target enter data map(to : block[10 : 20], grown[0 : N], pages[0 : N])
  saw_at("look", "host-freed", block + 10, 80, __LINE__ + 3);
  saw_at("look", "host-freed", grown, BYTES, __LINE__ + 3);
  saw_at("look", "host-freed", pages, BYTES, __LINE__ + 3);
  free(block);
  sink = realloc(grown, 1 << 24) != NULL;
  munmap(pages, BYTES);
#pragma omp target exit data map(release : block[10 : 20], grown[0 : N], pages[0 : N])
}
// NOLINTEND(clang-analyzer-unix.Malloc)

struct Grid {
  int *now, *other;
};

static void pointers(void) {
  int *first = filled(1), *second = filled(2);
  static struct Grid grid;
  grid = (struct Grid){first, second};
#pragma omp target enter data map(to : second[0 : N])
#pragma omp target enter data map(to : grid)
#pragma omp target enter data map(to : grid.now[0 : N])
  grid.now = second;
#pragma omp target map(alloc : grid)
  grid.now[0] = grid.other[0] + 0x01010101;
  char values[64];
  snprintf(values, sizeof values, "launch count=%zu value=%p", (size_t)first, (void*)second);
  saw("look", "pointer-moved", (void*)&grid.now, 8, values);
  saw("look", "pointer-unattached", (void*)&grid.other, 8, "launch");
  saw("watchpoint", "kernel-touched-host", second, 1, "kernel");
  saw("look", "device-wrote", first, 4, "kernel");
#pragma omp target data map(always, from : grid)
  saw("look", "pointer-overwritten", (void*)&grid.now, 8, "after");
}

static void library_write(void) {
  int *halo = filled(1), *incoming = filled(4);
#pragma omp target data map(tofrom : halo[0 : N])
  {
#pragma omp target data use_device_ptr(halo)
    memcpy(halo, incoming, 80);
  }
  saw("look", "device-wrote", halo, 80, "before");
}

#ifdef _OPENACC
static void races(void) {
  int *large = calloc(LARGE, sizeof(int)), *input = filled(1);
  int total = 0;
#pragma acc parallel loop copyout(large[0 : LARGE]) async(1)
  for (int i = 0; i < LARGE; i++) large[i] = i;
#pragma acc wait(2)
  saw_at("guard", "read-in-flight", large + LARGE / 2, 1, __LINE__ + 1);
  sink = large[LARGE / 2];
#pragma acc wait
#pragma acc parallel copy(total) copyin(input[0 : N]) async(3)
  total = input[0];
  saw_at("watchpoint", "read-in-flight", &total, 1, __LINE__ + 1);
  sink = total;
  input[N / 2] = 0;
#pragma acc wait(3)
  saw("guard", "wrote-in-flight", input, BYTES, "before");
}
#endif

__attribute__((noinline)) static void leave_local_mapped(void) {
  int local[N] = {0};
#pragma omp target enter data map(to : local)
  saw("look", "frame-ended", local, BYTES, "before");
}

static void fail_an_assertion(void) {
  static int result;
#pragma omp target map(to : result)
  result = 1;
  saw_at("watchpoint", "host-read", &result, 1, __LINE__ + 2);
  fflush(stdout);
  assert(result == 1);
}

// For the limits: two variables, before a pause and after it.
static int change_two(void) {
  int *wanted = filled(1), *other = filled(1);
#pragma omp target data map(to : wanted[0 : N], other[0 : N])
  for (int round = 2; round < 4; round++) {
    if (round == 3) sleep(1);
#pragma omp target map(alloc : wanted[0 : N], other[0 : N])
    for (int i = 0; i < 10 * round; i++) wanted[i] = other[i] = round * 0x01010101;
  }
  printf("%p %p\n", (void*)wanted, (void*)other);
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1) return change_two();

#ifdef _OPENACC  // libgomp refuses OpenACC on a device that OpenMP has started.
  races();
#endif
  stale_declared();
  stale_on_device();
  stale_for_another_thread();
  dropped();
  needless_copies();
  unset();
  out_of_bounds();
  freed();
  pointers();
  library_write();
  leave_local_mapped();
  fail_an_assertion();
}
