// Constructs that stay on the host, around and inside ones that do not.
#include <assert.h>
#include <omp.h>
#include <openacc.h>

static int a[16], b[16];

static void with_openacc(int never) {
#pragma acc data copy(a) if (never)
#pragma acc data copyin(b)
  {
#pragma acc parallel copy(a) if (never)
    a[0]++;
#pragma acc update self(b) if (never)
#pragma acc serial
    b[0]++;
  }
  assert(a[0] == 1 && b[0] == 0);
  acc_set_device_type(acc_device_host);
  assert(acc_copyin(a, sizeof a) == a && acc_is_present(b, sizeof b));
#pragma acc serial copyin(b)
  b[0]++;
  acc_set_device_type(acc_device_nvidia);
  assert(b[0] == 1 && !acc_is_present(a, sizeof a));
#pragma acc serial copy(b)
  b[0]++;
}

static void with_openmp(int never) {
  const int host = omp_get_initial_device();
#pragma omp target data map(to : a)
  {
#pragma omp target data map(to : b) if (never)
#pragma omp target data map(to : b) device(host)
    {
#pragma omp target map(to : b) if (never)
      b[1]++;
#pragma omp target map(to : b) device(host)
      b[1]++;
      // libgomp does not mind a device that does not exist.
#pragma omp target map(to : b) device(host + 3)
      b[1]++;
#pragma omp target update from(a) device(host)
    }
    assert(omp_target_is_present(a, 0) && !omp_target_is_present(b, 0));
    assert(omp_target_is_present(b, host) && !omp_target_is_present(a, host + 3));
  }
  assert(b[1] == 3 && !omp_target_is_present(a, 0));
}

int main(int argc, char** argv) {
  const int never = argc > 1;
  // This begins before libgomp has looked for devices.
#pragma omp target data map(a) if (never)
  {
    with_openacc(never);
    with_openmp(never);
  }
}
