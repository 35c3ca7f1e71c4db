// Each program runs the case that its argument names, and says "passed" at the end.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

#define CASE(name)                               \
  if (argc > 1 && strcmp(argv[1], #name) == 0) { \
    name();                                      \
    puts("passed");                              \
    return 0;                                    \
  }
