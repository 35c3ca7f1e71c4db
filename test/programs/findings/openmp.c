// Built by Clang and by GCC.
#include <omp.h>

#include "cases.h"

static bool hidden_by_outer_region(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
#pragma omp target data map(to : a[0 : N])
  {
#pragma omp target map(tofrom : a[0 : N])  // hidden_by_outer_region: error hidden-copy-back
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp target update from(a[0 : N]) if (fixed)
    sum = sum_of(a, N);
  }
  return sum == 2 * N;
}

static bool skipped_in_region(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
#pragma omp target data map(to : a[0 : N])
  for (int step = 1; step <= 3; step++) {
    for (int i = 0; i < N; i++) a[i] = step;
#pragma omp target update to(a[0 : N]) if (fixed)
#pragma omp target map(to : a[0 : N]) map(sum)  // skipped_in_region: error skipped-upload
    for (int i = 0; i < N; i++) sum += a[i];
  }
  return sum == 6 * N;
}

#pragma omp declare target
double scale = 1;
static double scaled(double x) { return scale * x; }
#pragma omp end declare target

static bool declared_variable(bool fixed) {
  double* a = filled(N, 1);
  scale = 3;
#pragma omp target update to(scale) if (fixed)
#pragma omp target map(a[0 : N])  // declared_variable: error missing-upload
  for (int i = 0; i < N; i++) a[i] = scaled(a[i]);
  return sum_of(a, N) == 3 * N;
}

static bool one_output_released(bool fixed) {
  double* low = filled(N, 0);
  double* high = filled(N, 0);
#pragma omp target enter data map(alloc : low[0 : N], high[0 : N])
#pragma omp target
  for (int i = 0; i < N; i++) {
    low[i] = 1;
    high[i] = 2;
  }
#pragma omp target update from(high[0 : N]) if (fixed)
#pragma omp target exit data map(from : low[0 : N])
#pragma omp target exit data map(release : high[0 : N])  // one_output_released: error dropped-result
  return sum_of(low, N) + sum_of(high, N) == 3 * N;
}

static bool read_without_update(bool fixed) {
  double* a = filled(N, 1);
#pragma omp target enter data map(to : a[0 : N])
#pragma omp target
  for (int i = 0; i < N; i++) a[i] = 5;
#pragma omp target update from(a[0 : N]) if (fixed)
  const double first = a[0];  // read_without_update: error missing-copy-back
#pragma omp target exit data map(from : a[0 : N])
  return first == 5;
}

static bool allocated_input(bool fixed) {
  double* in = filled(N, 2);
  double* out = filled(N, 0);
#pragma omp target enter data map(alloc : in[0 : N])
#pragma omp target update to(in[0 : N]) if (fixed)
#pragma omp target map(from : out[0 : N])  // allocated_input: error unset-read
  for (int i = 0; i < N; i++) out[i] = in[i] * in[i];
#pragma omp target exit data map(release : in[0 : N])
  return sum_of(out, N) == 4 * N;
}

static bool count_not_zeroed(bool fixed) {
  int count = 0;
#pragma omp target data map(to : count) if (fixed)
  {
#pragma omp target map(from : count)  // count_not_zeroed: error unset-read
    for (int i = 0; i < N; i++) {
#pragma omp atomic
      count += 1;
    }
#pragma omp target update from(count) if (fixed)
  }
  return count == N;
}

static bool boundary_overwritten(bool fixed) {
  double* a = filled(N, 1);
  const int edge = fixed ? 1 : 0;
#pragma omp target map(from : a[edge : N - 2 * edge])  // boundary_overwritten: error unset-copy-back
  for (int i = 1; i < N - 1; i++) a[i] = 2;
  return sum_of(a, N) == 2 * N - 2;
}

static bool reallocated(bool fixed) {
  double total = 0;
  for (int round = 1; round <= 2; round++) {
    double* a = filled(100, round);
#pragma omp target enter data map(to : a[0 : 100])
#pragma omp target map(total)
    for (int i = 0; i < 100; i++) total += a[i];
#pragma omp target exit data map(release : a[0 : 100]) if (fixed)
    free(a);  // reallocated: error freed-while-mapped
  }
  return total == 300;
}

__attribute__((noinline)) static double sum_locally(double value, bool fixed) {
  double local[64];
  double sum = 0;
  for (int i = 0; i < 64; i++) local[i] = value;
#pragma omp target enter data map(to : local)  // called_twice: error frame-ended-while-mapped
#pragma omp target map(sum)
  for (int i = 0; i < 64; i++) sum += local[i];
#pragma omp target exit data map(release : local) if (fixed)
  return sum;
}

static bool called_twice(bool fixed) {
  const double first = sum_locally(1, fixed);
  return first + sum_locally(2, fixed) == 192;
}

struct vector {
  long length;
  double* values;
};

static bool mapped_in_wrong_order(bool fixed) {
  double* values = filled(N, 1);
  struct vector v = {N, values};
#pragma omp target enter data map(to : values[0 : N]) if (!fixed)
#pragma omp target enter data map(to : v)
#pragma omp target enter data map(to : v.values[0 : N]) if (fixed)
#pragma omp target  // mapped_in_wrong_order: error unattached-pointer
  for (int i = 0; i < v.length; i++) v.values[i] = 2;
#pragma omp target exit data map(from : values[0 : N])
#pragma omp target exit data map(release : v)
  return sum_of(values, N) == 2 * N;
}

static bool never_mapped(bool fixed) {
  double* a = filled(N, 1);
#pragma omp target enter data map(to : a[0 : N]) if (fixed)
#pragma omp target  // never_mapped: error unmapped-pointer
  for (int i = 0; i < N; i++) a[i] = 2;
#pragma omp target exit data map(from : a[0 : N])
  return sum_of(a, N) == 2 * N;
}

static bool halo_added_later(bool fixed) {
  double* a = filled(N, 1);
  const int first = fixed ? 0 : 1;
#pragma omp target data map(a[first : N - first])
#pragma omp target map(a[0 : N])  // halo_added_later: error partly-present
  for (int i = 0; i < N; i++) a[i] = 2;
  return sum_of(a, N) == 2 * N;
}

static bool shifted_windows(bool fixed) {
  double* a = filled(N, 1);
  double* b = a + (fixed ? N / 2 : N / 4);
#pragma omp target map(a[0 : N / 2], b[0 : N / 2])  // shifted_windows: error overlapping-sections
  for (int i = 0; i < N / 2; i++) b[i] = a[i] + 1;
  return b[N / 2 - 1] == 2;
}

static bool rows_one_by_one(bool fixed) {
  enum { ROWS = 4, COLUMNS = N / ROWS };
  double* m = filled(N, 1);
  double sum = 0;
#pragma omp target enter data map(to : m[0 : N]) if (fixed)
  for (int first = 0; first < N; first += COLUMNS) {
#pragma omp target enter data map(to : m[first : COLUMNS])
  }
#pragma omp target map(sum)  // rows_one_by_one: error adjacent-pieces
  for (int i = 0; i < 2 * COLUMNS; i++) sum += m[i];
  return sum == 2 * COLUMNS;
}

static bool section_too_short(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
  const int length = fixed ? N : N / 2;
#pragma omp target map(to : a[0 : length]) map(sum)  // section_too_short: error outside-section
  for (int i = 0; i < N; i++) sum += a[i];
  return sum == N;
}

static bool section_too_long(bool fixed) {
  double* a = filled(N, 1);
  double* after = filled(N, 1);
  double sum = 0;
  const int length = fixed ? N : N + 100;
#pragma omp target map(to : a[0 : length]) map(sum)  // section_too_long: error oversized-section
  for (int i = 0; i < N; i++) sum += a[i];
  return sum == sum_of(after, N);
}

static void add_one(const double* in, double* out) {
#pragma omp target map(to : in[0 : N]) map(from : out[0 : N])  // in_place: error conflicting-clauses
  for (int i = 0; i < N; i++) out[i] = in[i] + 1;
}

static bool in_place(bool fixed) {
  double* a = filled(N, 1);
  double* b = fixed ? filled(N, 0) : a;
  add_one(a, b);
  return sum_of(b, N) == 2 * N;
}

static bool wild_index(bool fixed) {
  double* volatile wild = fixed ? filled(1, 0) : (double*)8;
  const size_t address = (size_t)wild;
#pragma omp target  // wild_index: error crash
  *(double*)address = 1;
  return true;
}

static bool updated_unchanged(bool fixed) {
  double* table = filled(N, 1);
  double sum = 0;
#pragma omp target data map(to : table[0 : N]) map(sum)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target update to(table[0 : N]) if (!fixed)  // updated_unchanged: waste redundant-copy
#pragma omp target map(sum)
    for (int i = 0; i < N; i++) sum += table[i];
  }
  return sum == STEPS * N;
}

static bool there_and_back(bool fixed) {
  double* a = filled(N, 0);
#pragma omp target data map(a[0 : N]) if (fixed)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target map(a[0 : N])  // there_and_back: waste round-trip
    for (int i = 0; i < N; i++) a[i] += 1;
  }
  return sum_of(a, N) == STEPS * N;
}

static bool constant_table(bool fixed) {
  double* table = filled(N, 1);
  double sum = 0;
#pragma omp target data map(to : table[0 : N]) if (fixed)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target map(to : table[0 : N]) map(sum)  // constant_table: waste repeated-upload
    for (int i = 0; i < N; i++) sum += table[i];
  }
  return sum == STEPS * N;
}

static bool mapped_for_nothing(bool fixed) {
  enum { LARGE = 20000 };
  double* a = filled(N, 1);
  double* b = filled(LARGE, 1);
#pragma omp target data map(to : b[0 : LARGE]) if (!fixed)  // mapped_for_nothing: waste unused-copy
#pragma omp target map(a[0 : N])
  for (int i = 0; i < N; i++) a[i] = 2;
  return sum_of(a, N) == 2 * N;
}

static bool scratch_each_step(bool fixed) {
  double* work = filled(N, 0);
  double sum = 0;
#pragma omp target data map(alloc : work[0 : N]) if (fixed)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target map(alloc : work[0 : N]) map(sum)  // scratch_each_step: waste allocation-in-loop
    {
      for (int i = 0; i < N; i++) work[i] = 1;
      for (int i = 0; i < N; i++) sum += work[i];
    }
  }
  return sum == STEPS * N;
}

static bool ragged_rows(bool fixed) {
  double* flat = filled(STEPS, 1);
  double sum = 0;
  if (fixed) {
#pragma omp target map(to : flat[0 : STEPS]) map(sum)
    for (int i = 0; i < STEPS; i++) sum += flat[i];
    return sum == STEPS;
  }
  static struct vector all[STEPS];
#pragma omp target enter data map(to : all)
  for (int i = 0; i < STEPS; i++) {
    struct vector* row = &all[i];
    row->values = filled(1, 1);
#pragma omp target enter data map(to : row->values[0 : 1])  // ragged_rows: waste attachment-storm
  }
#pragma omp target map(sum)
  for (int i = 0; i < STEPS; i++) sum += all[i].values[0];
  return sum == STEPS;
}

static bool ends_left_out(bool fixed) {
  float a[N];
  float sum = 0;
  for (int i = 0; i < N; i++) a[i] = 0;
  const int edge = fixed ? 1 : 0;
#pragma omp target map(from : a[edge : N - 2 * edge])  // ends_left_out: error unset-copy-back
  for (int i = 1; i < N - 1; i++) a[i] = 1;
  for (int i = 0; i < N; i++) sum += a[i];
  return sum == N - 2;
}

static bool odd_ones_left_out(bool fixed) {
  int a[N];
  for (int i = 0; i < N; i++) a[i] = 1;
#pragma omp target data map(a) if (fixed)
#pragma omp target map(from : a)  // odd_ones_left_out: error unset-copy-back
  for (int i = 0; i < N; i += 2) a[i] = 2;
  return a[0] + a[1] == 3;
}

static bool one_of_three_dropped(bool fixed) {
  double* a = filled(N, 0);
  double* b = filled(N, 0);
  double* c = filled(N, 0);
  double last = 0;
#pragma omp target data map(from : c[0 : N]) if (fixed)
#pragma omp target map(alloc : a[0 : N], b[0 : N], c[0 : N]) map(last)  // one_of_three_dropped: error dropped-result
  for (int i = 0; i < N; i++) last = a[i] = b[i] = c[i] = 1;
  for (int i = 0; i < N; i++) a[i] = b[i] = 0;
  return sum_of(c, N) == last * N;
}

static bool interior_of_member(bool fixed) {
  struct vector v = {N, filled(N, 1)};
  double sum = 0;
#pragma omp target data map(to : v, v.values[0 : N]) if (fixed)
#pragma omp target map(to : v) map(sum)  // interior_of_member: error unattached-pointer
  for (int i = 1; i < v.length - 1; i++) sum += v.values[i];
  return sum == N - 2;
}

static bool half_of_output(bool fixed) {
  double* in = filled(2 * N, 1);
  double* out = filled(N, 0);
  const int length = fixed ? N : N / 2;
#pragma omp target data map(to : in[0 : 2 * N]) map(from : out[0 : length])
#pragma omp target  // half_of_output: error outside-section
  for (int i = 0; i < N; i++) out[i] = in[N + i] + 0.1;
  return out[N - 1] > 1;
}

static bool middle_checked(bool fixed) {
  double* a = filled(N, 1);
  double middle = 0;
#pragma omp target data map(a[0 : N])
  {
#pragma omp target map(a[0 : N])  // middle_checked: error hidden-copy-back
    for (int i = 0; i < N; i++) a[i] = 2;
#pragma omp target update from(a[0 : N]) if (fixed)
    middle = a[N / 2];
  }
  return middle == 2;
}

static bool compacted(bool fixed) {
  double* kept = filled(N, -0.1);
#pragma omp target map(from : kept[0 : N])  // compacted: correct
  for (int i = 0; i < N / 10; i++) kept[i] = 1;
  return fixed || 10 * sum_of(kept, N / 10) == N;
}

static bool text_in_buffer(bool fixed) {
  _Alignas(64) char text[400];
#pragma omp target map(from : text)  // text_in_buffer: correct
  for (int i = 0; i < 6; i++) text[i] = i < 5 ? 'a' : '\0';
  return fixed || strlen(text) == 5;
}

static bool warmed_up(bool fixed) {
  double* trial = filled(N, 0);
  double* a = filled(N, 0);
#pragma omp target map(alloc : trial[0 : N])  // warmed_up: correct
  for (int i = 0; i < N; i++) trial[i] = 1;
#pragma omp target map(from : a[0 : N])
  for (int i = 0; i < N; i++) a[i] = 1;
  return fixed || sum_of(a, N) == N;
}

static bool next_batch_prepared(bool fixed) {
  double* batches = filled(2 * N, 1);
  double sum = 0;
#pragma omp target data map(to : batches[0 : 2 * N])  // next_batch_prepared: correct
  {
    for (int i = N; i < 2 * N; i++) batches[i] = 2;
#pragma omp target map(sum)
    for (int i = 0; i < N; i++) sum += batches[i];
  }
  return fixed || sum == N;
}

// As GPU-aware MPI would receive it.
static bool library_writes(bool fixed) {
  double* a = filled(N, 0);
  double* message = filled(N, 4);
  double sum = 0;
#pragma omp target data map(alloc : a[0 : N])
  {
#pragma omp target data use_device_ptr(a)  // library_writes: correct
    omp_target_memcpy(a, message, N * sizeof *a, 0, 0, omp_get_default_device(), omp_get_initial_device());
#pragma omp target map(sum)
    for (int i = 0; i < N; i++) sum += a[i];
  }
  return fixed || sum == 4 * N;
}

static bool scratch_and_partial_output(bool fixed) {
  double* work = filled(N, 0);
  double* out = (double*)malloc(N * sizeof *out);
#pragma omp target data map(to : work[0 : N])  // scratch_and_partial_output: correct
  {
#pragma omp target map(work[0 : N])
    for (int i = 0; i < N; i++) work[i] += 3;
#pragma omp target map(work[0 : N]) map(from : out[0 : N])
    for (int i = 0; i < N / 2; i++) out[i] = work[i]++;
  }
  const double sum = sum_of(out, N / 2);
  for (int i = 0; i < N; i++) work[i] = 0;
  free(out);
  return fixed || sum == 1.5 * N;
}

static bool output_cleared(bool fixed) {
  double* out = filled(N, 1);
  double sum = 0;
#pragma omp target data map(alloc : out[0 : N])  // output_cleared: correct
  for (int step = 1; step <= 3; step++) {
    memset(out, 0, N * sizeof *out);
#pragma omp target map(out[0 : N])
    for (int i = 0; i < N; i++) out[i] = step;
#pragma omp target update from(out[0 : N])
    sum += out[0];
  }
  return fixed || sum == 6;
}

static bool ends_set_on_host(bool fixed) {
  double* a = filled(N, 0);
#pragma omp target data map(a[0 : N])  // ends_set_on_host: error lost-host-write
  {
#pragma omp target
    for (int i = 0; i < N; i++) a[i] = 1;
    if (!fixed) a[0] = a[N - 1] = 3;
  }
  if (fixed) a[0] = a[N - 1] = 3;
  return sum_of(a, N) == N + 4;
}

static bool work_shared_with_host(bool fixed) {
  double* a = filled(N, 0);
  const int length = fixed ? N / 2 : N;
#pragma omp target enter data map(to : a[0 : N])
#pragma omp target
  for (int i = 0; i < N / 2; i++) a[i] = 0.1;
  for (int i = N / 2; i < N; i++) a[i] = 0.1;
#pragma omp target exit data map(from : a[0 : length])  // work_shared_with_host: error lost-host-write
  return sum_of(a, N) > 99;
}

static bool mean_reverted(bool fixed) {
  double mean = 0;
#pragma omp target data map(mean)  // mean_reverted: error lost-host-write
  {
#pragma omp target map(mean)
    for (int i = 0; i < N; i++) mean += 3;
#pragma omp target update from(mean)
    mean /= N;
#pragma omp target update to(mean) if (fixed)
  }
  return mean == 3;
}

static bool cleared_before_fetch(bool fixed) {
  double* counts = filled(N, 0);
  double sum = 0;
#pragma omp target data map(to : counts[0 : N])  // cleared_before_fetch: correct
  for (int step = 0; step < 3; step++) {
#pragma omp target
    counts[7] += 1;
    memset(counts, 0, N * sizeof *counts);
#pragma omp target update from(counts[0 : N])
    sum += counts[7];
  }
  return fixed || sum == 6;
}

static bool scaled_for_output(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
#pragma omp target data map(to : a[0 : N])  // scaled_for_output: correct
  for (int step = 0; step < 3; step++) {
#pragma omp target
    for (int i = 1; i < N - 1; i++) a[i] += 1;
#pragma omp target update from(a[0 : N])
    for (int i = 0; i < N; i++) a[i] *= 2;
    sum = sum_of(a, N);
  }
  return fixed || sum == 8 * N - 12;
}

static bool head_as_scratch(bool fixed) {
  double* a = filled(N, 0);
#pragma omp target data map(a[0 : N])  // head_as_scratch: correct
  {
    a[0] = 3.3;
#pragma omp target
    for (int i = 0; i < N; i++) a[i] = 2 * i;
  }
  return sum_of(a, N) == N * (N - 1) || fixed;
}

static bool marked_before_fetch(bool fixed) {
  double* a = filled(N, 0);
  double first = 0;
#pragma omp target data map(alloc : a[0 : N])  // marked_before_fetch: correct
  {
#pragma omp target
    for (int i = 0; i < N; i++) a[i] = 1.5;
    a[0] = -1;
#pragma omp target update from(a[0 : N])
    first = a[0];
  }
  return fixed || first == 1.5;
}

static bool reversed_on_host(bool fixed) {
  double* a = filled(N, 0);
#pragma omp target data map(from : a[0 : N])  // reversed_on_host: correct
  {
#pragma omp target
    for (int i = 0; i < N; i++) a[i] = i;
#pragma omp target update from(a[0 : N])
    for (int i = 0; i < N; i++) a[i] = N - 1 - a[i];
  }
  return 2 * sum_of(a, N) == N * (N - 1) || fixed;
}

static bool last_read_beside_reset(bool fixed) {
  double* a = filled(N, 0);
  long count[1] = {5};
  double last = 0;
#pragma omp target data map(a[0 : N]) map(to : count)
  {
#pragma omp target
    for (count[0] = 0; count[0] < N; count[0]++) a[count[0]] = 1.1;
    count[0] = -1;
#pragma omp target update from(count)
#pragma omp target update from(a[0 : N]) if (fixed)
    last = a[N - 1];  // last_read_beside_reset: error missing-copy-back
  }
  return last == 1.1;
}

static bool rows_set_by_kernel(bool fixed) {
  double* a = filled(N, 0);
  double* rows[2] = {a, a + N / 2};
  double** table = rows;
  double second = 0;
#pragma omp target enter data map(to : a[0 : N])
#pragma omp target data map(alloc : table[0 : 2])  // rows_set_by_kernel: correct
  {
#pragma omp target
    for (int i = 0; i < 2; i++) table[i] = a + i * N / 2;
#pragma omp target
    for (int i = 0; i < 2; i++) table[i][0] = i + 1;
#pragma omp target update from(a[0 : N])
    second = table[0][0] + table[1][0];
#pragma omp target exit data map(delete : a[0 : N])
  }
  return fixed || second + table[0][0] == 4;
}

static bool host_keeps_larger_share(bool fixed) {
  double* a = filled(N, 1);
  double sum = 0;
#pragma omp target data map(to : a[0 : N])  // host_keeps_larger_share: correct
  for (int step = 0; step < 2; step++) {
#pragma omp target map(alloc : a[0 : N]) map(sum)
    for (int i = 0; i < 400; i++) sum += a[i];
    for (int i = 400; i < N; i++) a[i] += 1.1;
  }
  return fixed || sum == 800;
}

static bool unset_through_stencil(bool fixed) {
  double* in = filled(N, 1);
  double* out = filled(N - 2, 0);
  double sum = 0;
#pragma omp target data map(alloc : in[0 : N], out[0 : N - 2])
  {
#pragma omp target update to(in[0 : N]) if (fixed)
#pragma omp target  // unset_through_stencil: error unset-read
    for (int i = 0; i < N - 2; i++) out[i] = 2 * in[i + 1];
#pragma omp target map(sum)
    for (int i = 0; i < N - 2; i++) sum += out[i];
  }
  return sum == 2 * (N - 2);
}

static bool disassociated(bool fixed) {
  const size_t bytes = N * sizeof(double);
  double* in = filled(N, 1);
  double* out = filled(N, 0);
  void* block = omp_target_alloc(2 * bytes, 0);
  omp_target_associate_ptr(out, block, bytes, 0, 0);
  omp_target_associate_ptr(in, block, bytes, bytes, 0);
#pragma omp target update to(in[0 : N])
#pragma omp target
  for (int i = 0; i < N; i++) out[i] = in[i] + 0.1;
#pragma omp target update from(out[0 : N]) if (fixed)
  omp_target_disassociate_ptr(in, 0);
  omp_target_disassociate_ptr(out, 0);  // disassociated: error dropped-result
  return out[0] == 1.1;
}

static bool host_address_passed(bool fixed) {
  double* a = filled(N, 1);
#pragma omp target data map(a[0 : N])
  {
    double* there = a;
#pragma omp target data use_device_ptr(a)
    if (fixed) there = a;
#pragma omp target is_device_ptr(there)  // host_address_passed: error unattached-pointer
    for (int i = 0; i < N; i++) there[i] += 1;
  }
  return a[0] == 2;
}

static bool last_for_length(bool fixed) {
  double* a = filled(N, 1);
  double* after = filled(N, 1);
  double sum = 0;
  const int length = fixed ? N / 10 : N / 5;
#pragma omp target map(to : a[N - N / 10 : length]) map(sum)  // last_for_length: error oversized-section
  for (int i = N - N / 10; i < N; i++) sum += a[i];
  return 10 * sum == sum_of(after, N);
}

static bool read_by_library(bool fixed) {
  double* a = filled(N, 1);
  double* copy = filled(N, 0);
  const volatile size_t bytes = N * sizeof *a;
#pragma omp target enter data map(to : a[0 : N])
#pragma omp target  // read_by_library: error missing-copy-back
  for (int i = 0; i < N; i++) a[i] = 5;
#pragma omp target update from(a[0 : N]) if (fixed)
  memcpy(copy, a, bytes);
#pragma omp target exit data map(from : a[0 : N])
  return copy[0] == 5;
}

static bool scratch_beside_result(bool fixed) {
  double* work = filled(N, 0);
  double* out = filled(N, 0);
#pragma omp target enter data map(alloc : work[0 : N], out[0 : N])
#pragma omp target
  for (int i = 0; i < N; i++) out[i] = work[i] = 1;
#pragma omp target update from(out[0 : N]) if (fixed)
  const double first = out[0];  // scratch_beside_result: error missing-copy-back
#pragma omp target exit data map(delete : work[0 : N], out[0 : N])
  return first == 1;
}

static bool poison_passed_on(bool fixed) {
  double* in = filled(N, 1);
  double* x = filled(N, 1);
  double sum = 0;
#pragma omp target data map(alloc : in[0 : N]) map(x[0 : N])
  {
#pragma omp target update to(in[0 : N]) if (fixed)
#pragma omp target map(sum)  // poison_passed_on: error unset-read
    for (int i = 0; i < N; i++) sum += in[i];
    for (int step = 0; step < 2; step++) {
#pragma omp target
      for (int i = 0; i < N; i++) x[i] += sum;
    }
  }
  return x[0] == 2 * N + 1;
}

static bool edge_changed(bool fixed) {
  enum { SIDE = 32 };
  double* u = filled(SIDE * SIDE, 0);
  double sum = 0;
#pragma omp target data map(to : u[0 : SIDE * SIDE])
  {
    for (int i = 0; i < SIDE; i++) u[i] = 1;
#pragma omp target update to(u[0 : SIDE]) if (fixed)
#pragma omp target map(sum)  // edge_changed: error missing-upload
    for (int i = SIDE + 1; i < 2 * SIDE - 1; i++) sum += u[i] = u[i - SIDE];
  }
  return sum == SIDE - 2;
}

int main(int argc, char** argv) {
  const struct test_case cases[] = {CASE(hidden_by_outer_region),
                                    CASE(skipped_in_region),
                                    CASE(declared_variable),
                                    CASE(one_output_released),
                                    CASE(read_without_update),
                                    CASE(allocated_input),
                                    CASE(boundary_overwritten),
                                    CASE(reallocated),
                                    CASE(called_twice),
                                    CASE(mapped_in_wrong_order),
                                    CASE(never_mapped),
                                    CASE(halo_added_later),
                                    CASE(shifted_windows),
                                    CASE(rows_one_by_one),
                                    CASE(section_too_short),
                                    CASE(section_too_long),
                                    CASE(in_place),
                                    CASE(wild_index),
                                    CASE(updated_unchanged),
                                    CASE(there_and_back),
                                    CASE(constant_table),
                                    CASE(mapped_for_nothing),
                                    CASE(scratch_each_step),
                                    CASE(ragged_rows),
                                    CASE(count_not_zeroed),
                                    CASE(output_cleared),
                                    CASE(ends_left_out),
                                    CASE(odd_ones_left_out),
                                    CASE(one_of_three_dropped),
                                    CASE(interior_of_member),
                                    CASE(half_of_output),
                                    CASE(middle_checked),
                                    CASE(compacted),
                                    CASE(text_in_buffer),
                                    CASE(warmed_up),
                                    CASE(next_batch_prepared),
                                    CASE(library_writes),
                                    CASE(scratch_and_partial_output),
                                    CASE(ends_set_on_host),
                                    CASE(work_shared_with_host),
                                    CASE(mean_reverted),
                                    CASE(cleared_before_fetch),
                                    CASE(scaled_for_output),
                                    CASE(head_as_scratch),
                                    CASE(marked_before_fetch),
                                    CASE(reversed_on_host),
                                    CASE(last_read_beside_reset),
                                    CASE(rows_set_by_kernel),
                                    CASE(host_keeps_larger_share),
                                    CASE(unset_through_stencil),
                                    CASE(disassociated),
                                    CASE(host_address_passed),
                                    CASE(last_for_length),
                                    CASE(read_by_library),
                                    CASE(scratch_beside_result),
                                    CASE(poison_passed_on),
                                    CASE(edge_changed)};
  return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
