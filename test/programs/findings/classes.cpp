// Built by Clang.
#include "cases.h"

double limits[2] = {0, 1};
#pragma omp declare target to(limits)

namespace {

struct Field {
  double* values = filled(N, 1);
  long length = N;

  void add(double amount) {
#pragma omp target map(values[0 : length])  // member_function: error unattached-pointer
    for (long i = 0; i < length; i++) values[i] += amount;
  }

  double sum() const {
    double total = 0;
#pragma omp target map(total) map(to : values[0 : length])  // rebound: error stale-attachment
    for (long i = 0; i < length; i++) total += values[i];
    return total;
  }
};

bool member_function(bool fixed) {
  Field field;
  double* values = field.values;
#pragma omp target enter data map(to : values[0 : N]) if (!fixed)
#pragma omp target enter data map(to : field)
#pragma omp target enter data map(to : field.values[0 : N]) if (fixed)
  field.add(1);
#pragma omp target exit data map(from : values[0 : N]) map(release : field)
  return sum_of(values, N) == 2 * N;
}

bool rebound(bool fixed) {
  Field field;
  double* other = filled(N, 2);
  if (fixed) field.values = other;
#pragma omp target enter data map(to : field, field.values[0 : N])
#pragma omp target enter data map(to : other[0 : N])
  field.values = other;
  return field.sum() == 2 * N;
}

bool pointer_restored(bool fixed) {
  Field field;
  double* old = field.values;
  double* other = filled(N, 2);
#pragma omp target enter data map(to : field, field.values[0 : N])
#pragma omp target exit data map(release : old[0 : N])
#pragma omp target exit data map(release : field) if (fixed)
  field.values = other;
#pragma omp target exit data map(from : field)  // pointer_restored: error stale-shadow
  return field.values == other;
}

bool pointer_restored_by_update(bool fixed) {
  Field field;
#pragma omp target data map(to : field, field.values[0 : N])
  {
    double* old = field.values;
    field.values = nullptr;
#pragma omp target update from(field) if (!fixed)  // pointer_restored_by_update: error stale-shadow
    const bool is_kept = field.values == nullptr;
    field.values = old;
    fixed &= is_kept;
  }
  return fixed;
}

struct Row {
  long length;
  double* values;
};
#pragma omp declare mapper(deep : Row r) map(r, r.values[0 : r.length])

bool rows_left_behind(bool fixed) {
  auto* rows = static_cast<Row*>(malloc(4 * sizeof(Row)));
  for (int i = 0; i < 4; i++) rows[i] = {1, filled(1, 0)};
  if (!fixed) {
#pragma omp target map(mapper(deep), tofrom : rows[0 : 2])  // rows_left_behind: error mapper-leak
    rows[0].values[0] = 1;
  }
#pragma omp target map(rows[0 : 4])
  rows[3].length = 0;
  const bool is_right = rows[3].length == 0;
  free(rows);
  return is_right;
}

bool row_left_behind(bool fixed) {
  Row row{N, filled(N, 1)};
  long seen = 0;
  if (!fixed) {
#pragma omp target enter data map(mapper(deep), to : row)
#pragma omp target exit data map(mapper(deep), from : row)  // row_left_behind: error mapper-leak
  }
  row.length = 7;
#pragma omp target map(to : row) map(from : seen)
  seen = row.length;
  return seen == 7;
}

bool shrunk_before_exit(bool fixed) {
  double* values = filled(N, 1);
  Row row{N, values};
#pragma omp target enter data map(mapper(deep), to : row)
  if (!fixed) row = {0, nullptr};
#pragma omp target exit data map(mapper(deep), release : row)  // shrunk_before_exit: error mapper-leak
#pragma omp target map(values[0 : N])
  for (int i = 0; i < N; i++) values[i] = 2;
  return sum_of(values, N) == 2 * N;
}

bool deep_rows(bool fixed) {
  static Row rows[STEPS];
  double* flat = filled(STEPS, 1);
  for (int i = 0; i < STEPS; i++) rows[i] = {1, flat + i};
  double sum = 0;
  if (fixed) {
#pragma omp target map(to : flat[0 : STEPS]) map(sum)
    for (int i = 0; i < STEPS; i++) sum += flat[i];
  } else {
#pragma omp target map(mapper(deep), to : rows) map(sum)  // deep_rows: waste mapper-storm
    for (int i = 0; i < STEPS; i++) sum += rows[i].values[0];
  }
  return sum == STEPS;
}

struct Settings {
  double step, limit, gain;
};
#pragma omp declare mapper(each : Settings s) map(s.step, s.limit, s.gain)

bool members_each_step(bool fixed) {
  Settings settings{0, 1, 2};
  double sum = 0;
#pragma omp target data map(to : settings) map(sum)
  for (int step = 0; step < STEPS; step++) {
    settings.step = step + 1;
#pragma omp target update to(settings) if (fixed)
#pragma omp target update to(mapper(each) : settings) if (!fixed)  // members_each_step: waste mapper-storm
#pragma omp target map(sum)
    sum = settings.step;
  }
  return sum == STEPS;
}

bool declared_and_mapped(bool fixed) {
  double seen = 0;
  limits[1] = 5;
#pragma omp target update to(limits) if (fixed)
#pragma omp target map(to : limits) map(from : seen)  // declared_and_mapped: error skipped-upload
  seen = limits[1];
  return seen == 5;
}

bool every_other(bool fixed) {
  static double a[N];
#pragma omp target data map(alloc : a)
  {
#pragma omp target
    for (int i = 0; i < N; i++) a[i] = 1;
#pragma omp target update from(a) if (fixed)
#pragma omp target update from(a[0 : N / 2 : 2]) if (!fixed)  // every_other: waste stride-storm
  }
  return a[0] == 1;
}

bool update_too_wide(bool fixed) {
  double* a = filled(N, 1);
  const int length = fixed ? N / 2 : N;
#pragma omp target data map(to : a[0 : N / 2])
  {
#pragma omp target
    a[0] = 2;
#pragma omp target update from(a[0 : length])  // update_too_wide: error partly-present
  }
  return a[0] == 2;
}

bool present_modifier(bool fixed) {
  double* a = filled(N, 1);
#pragma omp target data map(a[0 : N]) if (fixed)
#pragma omp target map(present, alloc : a[0 : N])  // present_modifier: error not-present
  a[0] = 2;
  return a[0] == 2;
}

bool from_and_to(bool fixed) {
  double* a = filled(N, 1);
  double* out = fixed ? filled(N, 0) : a;
#pragma omp target map(from : out[0 : N]) map(to : a[0 : N])  // from_and_to: error conflicting-clauses
  for (int i = 0; i < N; i++) out[i] = 2 * a[i];
  return sum_of(out, N) == 2 * N;
}

bool mapper_again_and_again(bool fixed) {
  Row row{N, filled(N, 0)};
  for (int step = 0; step < 2; step++) {
#pragma omp target map(mapper(deep), tofrom : row)  // mapper_again_and_again: correct
    for (long i = 0; i < row.length; i++) row.values[i] += 1;
  }
  return fixed || sum_of(row.values, N) == 2 * N;
}

}  // namespace

int main(int argc, char** argv) {
  const test_case cases[] = {CASE(member_function),       CASE(rebound),
                             CASE(pointer_restored),      CASE(pointer_restored_by_update),
                             CASE(rows_left_behind),      CASE(row_left_behind),
                             CASE(shrunk_before_exit),    CASE(deep_rows),
                             CASE(members_each_step),     CASE(declared_and_mapped),
                             CASE(every_other),           CASE(update_too_wide),
                             CASE(present_modifier),      CASE(from_and_to),
                             CASE(mapper_again_and_again)};
  return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
