// These programs hold several cases each, and run as `PROGRAM CASE [fixed]`. A comment
// `CASE: SEVERITY ID` marks the line at which `check` must report one. A case returns whether its
// result was right.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000, STEPS = 120 };

struct test_case {
  const char* name;
  bool (*run)(bool fixed);
};
#define CASE(name) {#name, name}

static inline int run_case(const struct test_case* cases, size_t count, int argc, char** argv) {
  for (size_t i = 0; i < count && argc > 1; i++) {
    if (strcmp(cases[i].name, argv[1]) == 0) return cases[i].run(argc > 2) ? 0 : 1;
  }
  return 2;
}

static inline double* filled(size_t count, double value) {
  double* values = (double*)malloc(count * sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = value;
  return values;
}

static inline double sum_of(const double* values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += values[i];
  return sum;
}
