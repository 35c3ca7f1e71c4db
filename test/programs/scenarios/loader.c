// loader STEP...: loads libraries as Python loads its extensions, and does not link OpenMP itself.
// A step is a library to open, `work` to call into the latest one, or `close` to close it.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  void* library = NULL;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "work") == 0) {
      printf("%d\n", ((int (*)(void))dlsym(library, "work"))());
    } else if (strcmp(argv[i], "close") == 0) {
      dlclose(library);
    } else {
      library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
      if (library == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
      }
    }
  }
  return 0;
}
