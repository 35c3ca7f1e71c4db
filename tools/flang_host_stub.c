/* flang-22 emits GPU-style device code even for the x86_64 host device, and no
   library supplies the routines that code calls there. This file does: every
   kernel runs as one team of one thread. Link it into the device image
   (-Xoffload-linker stub.o). It takes no part in data mapping.
   Plain target regions need only the first two routines. */
#include <stdint.h>
#include <stdlib.h>

/* -1 tells the calling thread to run the body of the region. */
int32_t __kmpc_target_init(void* kernel_env, void* launch_env) { return -1; }
void __kmpc_target_deinit(void) {}

/* A parallel region. flang passes at most one argument: a block of captures. */
void __kmpc_parallel_60(void* loc, int32_t thread, int32_t if_value, int32_t threads, int32_t bind,
                        void (*body)(int32_t*, int32_t*, void*), void* wrapper, void** args,
                        int64_t nargs, int32_t strict) {
  int32_t zero = 0;
  if (nargs > 1) abort();
  body(&thread, &zero, nargs ? args[0] : NULL);
}

/* Worksharing loops. The trailing scheduling arguments are ignored. */
#define SERIAL_LOOP(name, T)                                          \
  void name(void* loc, void (*body)(T, void*), void* captures, T n) { \
    for (T i = 0; i < n; i++) body(i, captures);                      \
  }
SERIAL_LOOP(__kmpc_for_static_loop_4u, uint32_t)
SERIAL_LOOP(__kmpc_for_static_loop_8u, uint64_t)
SERIAL_LOOP(__kmpc_distribute_static_loop_4u, uint32_t)
SERIAL_LOOP(__kmpc_distribute_static_loop_8u, uint64_t)
SERIAL_LOOP(__kmpc_distribute_for_static_loop_4u, uint32_t)
SERIAL_LOOP(__kmpc_distribute_for_static_loop_8u, uint64_t)
