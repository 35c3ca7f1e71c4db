// Kernels and data directives that libgomp runs later, as tasks of one thread.
#include <assert.h>
#include <omp.h>

enum { N = 32 };

struct Pair {
  int first, gap[4], second;
  int* values;
};

static void chain(int device) {
  int a[N] = {0}, b[N] = {0}, step = 1, offsets[4] = {0};
#pragma omp target nowait depend(out : b) map(from : b)
  for (int i = 0; i < N; i++) b[i] = i;
#pragma omp target enter data nowait depend(inout : b) map(to : a, b)
  // This one only counts, so the device hears nothing of it.
#pragma omp target enter data nowait depend(inout : b) map(alloc : a)
#pragma omp target nowait depend(inout : b) firstprivate(offsets)
  for (int i = 0; i < N; i++) a[i] = b[i] + step + offsets[0];
  step = offsets[0] = 100;
#pragma omp target update nowait depend(inout : b) from(a[0 : 1])
#pragma omp target exit data nowait depend(inout : b) map(from : a)
  assert(omp_get_default_device() == device);
#pragma omp taskwait
  assert(a[0] == 1 && a[1] == 0 && omp_target_is_present(a, device));
#pragma omp target nowait depend(out : b)
  a[1]++;
#pragma omp target exit data depend(in : b) map(from : a) map(delete : b)
  assert(a[1] == 3 && !omp_target_is_present(b, device) && omp_get_default_device() == device);
}

static void members_and_pointers(void) {
  int values[N] = {0}, token = 0;
  struct Pair pair = {1, {0}, 2, values}, whole = pair;
#pragma omp target nowait depend(out : token) map(token)
  token++;
#pragma omp target enter data nowait depend(inout : token) map(to : pair.first, pair.second, whole)
#pragma omp target enter data nowait depend(inout : token) map(to : whole.values[0 : N])
#pragma omp target depend(inout : token) map(pair.first, pair.second)
  whole.values[3] = pair.first + pair.second;
#pragma omp target nowait depend(inout : token) map(token)
  token++;
#pragma omp target exit data nowait depend(inout : token) map(from : whole.values[0 : N])
#pragma omp target exit data nowait depend(inout : token) map(release : pair.first, whole)
#pragma omp taskwait
  assert(values[3] == 3 && token == 2);
}

// The tasks that run while a directive waits keep their own default devices.
static void among_other_tasks(void) {
  int value = 0, seen = -1;
#pragma omp parallel num_threads(1)
  {
    omp_set_default_device(1);
#pragma omp task depend(out : value) shared(value, seen)
    {
      seen = omp_get_default_device();
#pragma omp target map(value)
      value++;
    }
    omp_set_default_device(0);
#pragma omp target depend(inout : value) map(value)
    value *= 10;
#pragma omp target nowait if (0) depend(inout : value) map(value)
    value++;
#pragma omp target nowait depend(inout : value) map(value)
    value++;
#pragma omp task depend(in : value) shared(seen)
    seen += 10 * omp_get_default_device();
#pragma omp task final(1) depend(inout : value) shared(value)
    {
#pragma omp target nowait map(value)
      value *= 2;
    }
  }
  assert(value == 24 && seen == 1);
}

int main(void) {
  chain(0);
  omp_set_default_device(1);
  chain(1);
  members_and_pointers();
  among_other_tasks();
  assert(omp_get_default_device() == 1);
}
