// Loads, calls and unloads each library in turn, so that they get the same addresses.
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW);
    if (library == NULL) return 1;
    ((void (*)(void))dlsym(library, "upload"))();
    dlclose(library);
  }
  return 0;
}
