// Brings an image and takes it away again, as a library with GPU code does.
#include <assert.h>
#include <omp.h>
#include <stdint.h>

void GOMP_offload_register_ver(unsigned version, const void* tables, int type, const void* image);
void GOMP_offload_unregister_ver(unsigned version, const void* tables, int type, const void* image);

enum { VERSION = 1 << 16, NVPTX = 5 };

int resident[8];
#pragma omp declare target to(resident)

// With this word of PTX in the program, the CPU device leaves the variables to it.
static const char image[] = ".address_size 64";

int main(void) {
  const uintptr_t variables[] = {(uintptr_t)resident, sizeof resident};
  const void* tables[] = {0, 0, variables, variables + 2};
  for (int round = 0; round < 2; round++) {
    GOMP_offload_register_ver(VERSION, tables, NVPTX, image);
#pragma omp target update to(resident)
    assert(omp_target_is_present(resident, 0));
    GOMP_offload_unregister_ver(VERSION, tables, NVPTX, image);
    assert(!omp_target_is_present(resident, 0));
  }
}
