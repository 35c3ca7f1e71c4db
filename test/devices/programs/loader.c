// Has no libgomp of its own, as an interpreter has none. Takes the device and libdeclared.so.
#include <dlfcn.h>

#include "cases.h"

typedef void Visit(const void* const* begin, const void* const* end, void* data);

static void add_sizes(const void* const* begin, const void* const* end, void* sum) {
  for (; begin != end; begin += 2) *(size_t*)sum += (size_t)begin[1];
}

static size_t declared_bytes(void* device) {
  void (*list)(Visit*, void*) = dlsym(device, "tofrom_declared_variables");
  size_t sum = 0;
  list(add_sizes, &sum);
  return sum;
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  void* device = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  CHECK(device != NULL && declared_bytes(device) == 0);
  void* library = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
  CHECK(library != NULL && declared_bytes(device) == 2 * sizeof(int) + sizeof(int*));
  int (*read_after_host_writes)(void) = dlsym(library, "read_after_host_writes");
  CHECK(read_after_host_writes() == 6);
  dlclose(library);
  puts("passed");
}
