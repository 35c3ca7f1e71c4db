// Ranges that are only partly present, where libgomp lets them through.
#include <assert.h>
#include <omp.h>
#include <openacc.h>

static int a[16];
static struct {
  int first, second, third;
} s;

int main(void) {
  // The block has room to spare, so that the copy stays inside it.
  acc_copyin(a, 8);
  acc_update_device(a, 12);
#pragma acc update self(a) if_present
#pragma omp target exit data map(release : a)
  assert(!acc_is_present(a, 8));

  // All three references go to the member that libgomp's search tree has at its top.
#pragma acc enter data copyin(s.first, s.second, s.third)
  assert(acc_is_present(&s.second, sizeof s.second));
#pragma acc enter data copyin(s.first, s.second, s.third)
#pragma acc exit data copyout(s.first, s.second, s.third)
  assert(!acc_is_present(&s.first, sizeof s.first) && acc_is_present(&s.second, sizeof s.second));
}
