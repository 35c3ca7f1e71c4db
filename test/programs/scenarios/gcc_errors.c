// gcc_errors NAME: makes the error of that name, for which libgomp stops the program.
#include <omp.h>
#include <openacc.h>
#include <stdio.h>
#include <string.h>

static int a[16], b[16];
static struct {
  int x, y;
  int* p;
} s = {0, 0, b}, t = {0, 0, b};
static const char* wanted;

static int is(const char* name) { return strcmp(name, wanted) == 0; }

static void with_openmp(void) {
  int* p = b;
#pragma omp target enter data map(to : a[4 : 4], s.x)
  if (is("extension")) {
#pragma omp target map(a[4 : 8])  // extension
    a[4]++;
  } else if (is("partial_update")) {
#pragma omp target update from(a)  // partial_update
  } else if (is("member_apart")) {
#pragma omp target enter data map(to : s.y)  // member_apart
  } else if (is("use_device_absent")) {
#pragma omp target data use_device_ptr(p)  // use_device_absent
    puts("unreached");
  } else if (is("deferred_extension")) {
#pragma omp target nowait depend(out : b)
    b[0]++;
#pragma omp target nowait depend(in : b) map(a[4 : 8])  // deferred_extension
    a[4]++;
  } else if (is("deferred_update")) {
#pragma omp target nowait depend(out : b)
    b[0]++;
#pragma omp target update nowait depend(in : b) to(a)  // deferred_update
  } else if (is("deferred_detach")) {
#pragma omp target enter data map(to : t)
#pragma omp target nowait depend(out : b)
    b[0]++;
#pragma omp target exit data nowait depend(in : b) map(from : t.p[0 : 4])  // deferred_detach
  } else if (is("too_large")) {
#pragma omp target enter data map(alloc : p[0 : 1UL << 58])  // too_large
  }
#pragma omp taskwait
#pragma omp target exit data map(delete : a[4 : 4], s.x)
}

static void with_openacc(void) {
  void* block = acc_malloc(sizeof b);
  acc_copyin(a + 4, 16);
  if (is("not_present")) {
#pragma acc serial present(b)  // not_present
    b[0]++;
  } else if (is("shutdown_in_region")) {
#pragma acc data copy(b)
    acc_shutdown(acc_device_nvidia);  // shutdown_in_region
  } else if (is("empty_section")) {
#pragma acc enter data copyin(b[0 : 0])  // empty_section
  }
  if (is("update_absent")) acc_update_self(b, sizeof b);    // update_absent
  if (is("partial_exit")) acc_delete(a, sizeof a);          // partial_exit
  if (is("empty_range")) acc_copyin(b, 0);                  // empty_range
  if (is("holder_absent")) acc_attach((void**)&s.p);        // holder_absent
  if (is("host_mapped")) acc_map_data(a, block, sizeof a);  // host_mapped
  if (is("unmap_foreign")) acc_unmap_data(a + 4);           // unmap_foreign
  acc_copyin(&s, sizeof s);
  if (is("target_absent")) acc_attach((void**)&s.p);  // target_absent
  if (is("not_attached")) acc_detach((void**)&s.p);   // not_attached
  s.p = NULL;
  if (is("null_attach")) acc_attach((void**)&s.p);  // null_attach
  acc_map_data(b, block, sizeof b);
  if (is("device_mapped")) acc_map_data(a, block, 8);  // device_mapped
  if (is("free_mapped")) acc_free(block);              // free_mapped
  if (is("bad_queue")) acc_wait(-7);                   // bad_queue
}

static void with_devices(void) {
  omp_target_is_present(a, omp_get_initial_device());  // An answer to compare, that starts nothing.
  if (is("never_started")) acc_shutdown(acc_device_nvidia);  // never_started
  if (is("started_by_openmp")) {
#pragma omp target update to(a)
    acc_copyin(b, sizeof b);  // started_by_openmp
  }
  acc_init(acc_device_nvidia);
  if (is("second_init")) acc_init(acc_device_nvidia);                  // second_init
  if (is("no_such_device")) acc_set_device_num(7, acc_device_nvidia);  // no_such_device
  if (is("host_in_region")) {
#pragma acc data copy(b)
    acc_set_device_type(acc_device_host);  // host_in_region
  }
}

int main(int argc, char** argv) {
  wanted = argv[argc - 1];
  with_devices();
  with_openmp();
  with_openacc();
  return 0;
}
