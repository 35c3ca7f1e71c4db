#include <openacc.h>

#include "cases.h"

static bool entered_twice(bool fixed) {
  double* a = filled(N, 1);
  acc_copyin(a, N * sizeof *a);
  if (!fixed) acc_copyin(a, N * sizeof *a);
#pragma acc parallel loop present(a[0 : N])
  for (int i = 0; i < N; i++) a[i] = 2;
  acc_copyout(a, N * sizeof *a);  // entered_twice: error hidden-copy-back
  return sum_of(a, N) == 2 * N;
}

double weights[4];
#pragma acc declare create(weights)

static bool declared_table(bool fixed) {
  double sum = 0;
  for (int i = 0; i < 4; i++) weights[i] = 2;
#pragma acc update device(weights[0 : 4]) if (fixed)
#pragma acc serial copy(sum)  // declared_table: error missing-upload
  for (int i = 0; i < 4; i++) sum += weights[i];
  return sum == 8;
}

static bool boundary_set_on_host(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
#pragma acc data copyin(a[0 : N])
  {
    a[0] = 11;
#pragma acc update device(a[0 : 1]) if (fixed)
#pragma acc serial present(a[0 : N]) copy(sum)  // boundary_set_on_host: error missing-upload
    for (int i = 0; i < N; i++) sum += a[i];
  }
  return sum == N + 10;
}

static bool copyin_only(bool fixed) {
  double* a = filled(N, 1);
#pragma acc data copyin(a[0 : N])  // copyin_only: error dropped-result
  {
#pragma acc parallel loop present(a[0 : N])
    for (int i = 0; i < N; i++) a[i] = 2;
#pragma acc update self(a[0 : N]) if (fixed)
  }
  return a[N - 1] == 2;
}

static bool sum_into_copyout(bool fixed) {
  double* a = filled(N, 1);
#pragma acc data copyout(a[0 : N])
  {
#pragma acc update device(a[0 : N]) if (fixed)
#pragma acc parallel loop present(a[0 : N])  // sum_into_copyout: error unset-read
    for (int i = 0; i < N; i++) a[i] += 1;
  }
  return sum_of(a, N) == 2 * N;
}

static bool update_before_any_kernel(bool fixed) {
  double* a = filled(N, 1);
#pragma acc enter data create(a[0 : N])
#pragma acc update self(a[0 : N]) if (!fixed)  // update_before_any_kernel: error unset-copy-back
#pragma acc exit data delete(a[0 : N])
  return sum_of(a, N) == N;
}

static bool grown(bool fixed) {
  double* a = filled(100, 1);
#pragma acc enter data copyin(a[0 : 100])
#pragma acc exit data delete(a[0 : 100]) if (fixed)
  free(a);  // grown: error freed-while-mapped
  double* b = filled(100, 2);
#pragma acc parallel loop copy(b[0 : 100])
  for (int i = 0; i < 100; i++) b[i] += 1;
  return sum_of(b, 100) == 300;
}

struct grid {
  long cells;
  double* now;
};

static bool pointer_replaced(bool fixed) {
  double* first = filled(N, 1);
  double* second = filled(N, 2);
  struct grid g = {N, first};
  double sum = 0;
#pragma acc enter data copyin(g, first[0 : N], second[0 : N])
#pragma acc enter data attach(g.now)
#pragma acc exit data detach(g.now) if (fixed)
  g.now = second;
#pragma acc enter data attach(g.now) if (fixed)
#pragma acc serial present(g) copy(sum)  // pointer_replaced: error stale-attachment
  for (int i = 0; i < g.cells; i++) sum += g.now[i];
  return sum == 2 * N;
}

static bool structure_updated(bool fixed) {
  struct grid g = {1, filled(N, 1)};
#pragma acc enter data copyin(g)
#pragma acc enter data copyin(g.now[0 : N])
  g.cells = N;
#pragma acc update device(g) if (!fixed)
#pragma acc update device(g.cells) if (fixed)
#pragma acc serial present(g)  // structure_updated: error unattached-pointer
  for (int i = 0; i < g.cells; i++) g.now[i] = 2;
#pragma acc exit data copyout(g.now[0 : N])
#pragma acc exit data delete(g)
  return sum_of(g.now, N) == 2 * N;
}

static bool structure_fetched(bool fixed) {
  double* values = filled(N, 1);
  struct grid g = {0, values};
#pragma acc enter data copyin(g)
#pragma acc enter data copyin(g.now[0 : N])
#pragma acc serial present(g)
  g.cells = (long)g.now[0];
#pragma acc update self(g) if (!fixed)  // structure_fetched: error overwritten-pointer
#pragma acc update self(g.cells) if (fixed)
  return g.now == values && g.cells == 1;
}

static bool structure_copied_out(bool fixed) {
  double* values = filled(N, 1);
  struct grid g = {0, values};
#pragma acc enter data copyin(g, values[0 : N])
#pragma acc enter data attach(g.now)
#pragma acc serial present(g)
  g.cells = (long)g.now[0];
#pragma acc exit data detach(g.now) if (fixed)
#pragma acc exit data copyout(g)  // structure_copied_out: error overwritten-pointer
  return g.now == values && g.cells == 1;
}

static bool halves(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
#pragma acc enter data copyin(a[0 : N]) if (fixed)
#pragma acc enter data copyin(a[0 : N / 2])
#pragma acc enter data copyin(a[N / 2 : N / 2])
#pragma acc serial present(a[0 : 1]) copy(sum)  // halves: error adjacent-pieces
  for (int i = 0; i < N; i++) sum += a[i];
  return sum == N;
}

static bool two_windows(bool fixed) {
  double* a = filled(N, 1);
  double* b = a + (fixed ? N / 2 : 1);
#pragma acc data copyin(a[0 : N / 2], b[0 : N / 2])  // two_windows: error overlapping-sections
  {
  }
  return true;
}

static bool deleted_early(bool fixed) {
  double* a = filled(N, 1);
#pragma acc enter data copyin(a[0 : N])
#pragma acc exit data delete(a[0 : N]) if (!fixed)
#pragma acc parallel loop present(a[0 : N])  // deleted_early: error not-present
  for (int i = 0; i < N; i++) a[i] = 2;
#pragma acc exit data copyout(a[0 : N])
  return sum_of(a, N) == 2 * N;
}

static bool needless_detach(bool fixed) {
  struct grid g = {N, filled(N, 1)};
#pragma acc enter data copyin(g)
#pragma acc exit data detach(g.now) if (!fixed)  // needless_detach: error runtime-error
#pragma acc exit data delete(g)
  return true;
}

static bool read_before_wait(bool fixed) {
  double* a = filled(N, 1);
#pragma acc parallel loop copy(a[0 : N]) async(1)
  for (int i = 0; i < N; i++) a[i] = 2;
  if (fixed) acc_wait(1);
  const double first = a[0];  // read_before_wait: error queue-race
#pragma acc wait
  return first == 2;
}

static bool update_on_other_queue(bool fixed) {
  double* a = filled(N, 1);
#pragma acc data copyin(a[0 : N])
  {
#pragma acc parallel loop present(a[0 : N]) async(1)
    for (int i = 0; i < N; i++) a[i] = 2;
    if (fixed) acc_wait_async(1, 2);
#pragma acc update self(a[0 : N]) async(2)  // update_on_other_queue: error queue-race
#pragma acc wait
  }
  return sum_of(a, N) == 2 * N;
}

static bool fetched_unchanged(bool fixed) {
  double* table = filled(N, 1);
  double sum = 0;
#pragma acc data copyin(table[0 : N])
  for (int step = 0; step < STEPS; step++) {
#pragma acc serial present(table[0 : N]) copy(sum)
    for (int i = 0; i < N; i++) sum += table[i];
#pragma acc update self(table[0 : N]) if (!fixed)  // fetched_unchanged: waste redundant-copy
  }
  return sum == STEPS * N;
}

static bool updated_both_ways(bool fixed) {
  double* a = filled(N, 0);
#pragma acc data copy(a[0 : N])
  for (int step = 0; step < STEPS; step++) {
#pragma acc update device(a[0 : N]) if (!fixed)  // updated_both_ways: waste round-trip
#pragma acc parallel loop present(a[0 : N])
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma acc update self(a[0 : N]) if (!fixed && step + 1 < STEPS)
  }
  return sum_of(a, N) == STEPS * N;
}

static bool created_for_nothing(bool fixed) {
  enum { LARGE = 20000 };
  double* a = filled(LARGE, 1);
#pragma acc enter data create(a[0 : LARGE]) if (!fixed)  // created_for_nothing: waste unused-allocation
#pragma acc exit data delete(a[0 : LARGE])
  return true;
}

static bool attached_each_step(bool fixed) {
  double* values = filled(N, 0);
  struct grid g = {N, values};
#pragma acc data copyin(g) copy(values[0 : N])
#pragma acc data attach(g.now) if (fixed)
  for (int step = 0; step < STEPS; step++) {
#pragma acc serial present(g) attach(g.now)  // attached_each_step: waste attachment-storm
    for (int i = 0; i < g.cells; i++) g.now[i] += 1;
  }
  return sum_of(values, N) == STEPS * N;
}

static bool zeros_sent(bool fixed) {
  double* a = filled(N, 0);
  double* b = filled(N, 0);
#pragma acc enter data copyin(a[0 : N]) create(b[0 : N])
#pragma acc update device(b[0 : N]) if (!fixed)  // zeros_sent: note duplicate-bytes
#pragma acc parallel loop present(a[0 : N], b[0 : N])
  for (int i = 0; i < N; i++) b[i] = a[i] + 1;
#pragma acc exit data copyout(b[0 : N]) delete(a[0 : N])
  return sum_of(b, N) == N;
}

// A halo is sent while a kernel works on the interior, and a library fills a buffer.
static bool overlapped_halo(bool fixed) {
  double* a = filled(N, 1);
  double* buffer = filled(N, 0);
#pragma acc data copy(a[0 : N]) create(buffer[0 : N])  // overlapped_halo: correct
  {
#pragma acc parallel loop present(a[0 : N]) async(1)
    for (int i = 1; i < N; i++) a[i] = 2;
    a[0] = 2;
#pragma acc update device(a[0 : 1]) async(2)
#pragma acc host_data use_device(buffer)
    memset(buffer, 0, N * sizeof *buffer);
#pragma acc wait
#pragma acc parallel loop present(a[0 : N], buffer[0 : N])
    for (int i = 0; i < N; i++) a[i] += buffer[i];
  }
  return fixed || sum_of(a, N) == 2 * N;
}

static bool bare_pointer(bool fixed) {
  double* a = filled(N, 1);
  if (fixed) {
#pragma acc parallel loop copy(a[0 : N])
    for (int i = 0; i < N; i++) a[i] += 1;
  } else {
#pragma acc parallel loop  // bare_pointer: error unattached-pointer
    for (int i = 0; i < N; i++) a[i] += 1;
  }
  return sum_of(a, N) == 2 * N;
}

static bool row_pointers(bool fixed) {
  double** rows = malloc(2 * sizeof *rows);
  double sum = 0;
  for (int i = 0; i < 2; i++) rows[i] = filled(N, 1);
#pragma acc enter data copyin(rows[0 : 2])
  for (int i = 0; i < 2 && fixed; i++) {
#pragma acc enter data copyin(rows[i][0 : N])
    acc_attach((void**)&rows[i]);
  }
#pragma acc serial present(rows[0 : 2]) copy(sum)  // row_pointers: error unattached-pointer
  sum = rows[0][0] + rows[1][0];
  return sum == 2;
}

static bool pointer_to_structure(bool fixed) {
  struct grid* g = malloc(sizeof *g);
  double sum = 0;
  *g = (struct grid){N, filled(N, 1)};
#pragma acc enter data copyin(g[0 : 1])
#pragma acc enter data copyin(g->now[0 : N]) if (fixed)
#pragma acc serial present(g[0 : 1]) copy(sum)  // pointer_to_structure: error unattached-pointer
  sum = g->now[0];
  return sum == 1;
}

static bool queued_scalar(bool fixed) {
  double* a = filled(N, 0);
#pragma acc data copy(a[0 : N])
  {
    int first = N / 2;
    int* cursor = &first;
    if (fixed) {
#pragma acc parallel loop present(a[0 : N]) firstprivate(first) async(1)
      for (int i = first; i < N; i++) a[i] = 1;
    } else {
#pragma acc parallel loop present(a[0 : N]) async(1)
      for (int i = first; i < N; i++) a[i] = 1;
    }
    *cursor = 0;  // queued_scalar: error queue-race
#pragma acc wait
  }
  return 2 * sum_of(a, N) == N;
}

#if defined(__x86_64__)
// Calls that push, over the dead variables, the very address that those hold.
extern char after_call[];
void descend(void);
__asm__(
    ".text\n"
    "descend: mov $10000, %ecx\n"
    "1: call 2f\n"
    "after_call: .fill 32, 1, 0xcc\n"
    "2: dec %ecx\n jnz 1b\n add $80000, %rsp\n ret");
#else
static char after_call[1];
static void descend(void) {}
#endif

static int seven;

static void drop_four_scalars(void) {
  long a = (long)after_call, b = a, c = a, d = a;
#pragma acc parallel copyin(a, b, c, d) copyout(seven)  // dead_stack_reused: correct
  a++, b++, c++, d++, seven = 7;
}

static void far_down_the_stack(void (*function)(void)) {
  volatile char depth[65536];
  depth[0] = 0;
  function();
}

static bool dead_stack_reused(bool fixed) {
  far_down_the_stack(drop_four_scalars);
  descend();
  return fixed || seven == 7;
}

int main(int argc, char** argv) {
  const struct test_case cases[] = {CASE(entered_twice),
                                    CASE(declared_table),
                                    CASE(boundary_set_on_host),
                                    CASE(copyin_only),
                                    CASE(sum_into_copyout),
                                    CASE(update_before_any_kernel),
                                    CASE(grown),
                                    CASE(pointer_replaced),
                                    CASE(structure_updated),
                                    CASE(structure_fetched),
                                    CASE(structure_copied_out),
                                    CASE(halves),
                                    CASE(two_windows),
                                    CASE(deleted_early),
                                    CASE(needless_detach),
                                    CASE(read_before_wait),
                                    CASE(update_on_other_queue),
                                    CASE(fetched_unchanged),
                                    CASE(updated_both_ways),
                                    CASE(created_for_nothing),
                                    CASE(attached_each_step),
                                    CASE(zeros_sent),
                                    CASE(overlapped_halo),
                                    CASE(bare_pointer),
                                    CASE(row_pointers),
                                    CASE(pointer_to_structure),
                                    CASE(dead_stack_reused),
                                    CASE(queued_scalar)};
  return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
