// The functions that GCC's compilers call in libgomp, for programs that call them themselves.
#pragma once

#include <openacc.h>
#include <stddef.h>

// The low byte of an item's kind. The high byte is the logarithm of its alignment.
enum {
  ALLOC = 0x00,
  TO = 0x01,
  FROM = 0x02,
  TOFROM = 0x03,
  POINTER = 0x04,
  DESCRIPTOR_KIND = 0x05,
  PRESENT = 0x06,
  DELETE = 0x07,
  DEVICE_POINTER = 0x08,
  NO_CREATE = 0x0b,
  FIRSTPRIVATE = 0x0c,
  BY_VALUE = 0x0d,
  USE_DEVICE = 0x0e,
  ZERO_LENGTH = 0x0f,
  USE_DEVICE_IF_PRESENT = 0x10,
  RELEASE = 0x17,
  STRUCTURE = 0x1c,
  ALWAYS_POINTER = 0x1d,
  POINTER_TO_ZERO_LENGTH = 0x1e,
  DELETE_ZERO_LENGTH = 0x1f,
  ATTACH = 0x50,
  DETACH = 0x51,
  ATTACH_ZERO_LENGTH = 0x52,
  FORCE_DETACH = 0xd1,
  // These go with the first four.
  ALWAYS = 0x10,
  IMPLICIT = 0x60,
  FORCE = 0x80,
};

enum { NOWAIT = 1, EXIT_DATA = 2 };
enum { LAUNCH_ASYNC = 2 << 28, LAUNCH_WAIT = 3 << 28 };

#define LIST size_t count, void **addresses, size_t *sizes, unsigned short *kinds

void GOMP_target_ext(int device, void (*kernel)(void*), LIST, unsigned flags, void** dependences,
                     void** launch_sizes);
void GOMP_target_data_ext(int device, LIST);
void GOMP_target_end_data(void);
void GOMP_target_enter_exit_data(int device, LIST, unsigned flags, void** dependences);
void GOMP_target_update_ext(int device, LIST, unsigned flags, void** dependences);

void GOACC_parallel_keyed(int flags, void (*kernel)(void*), LIST, ...);
void GOACC_data_start(int flags, LIST);
void GOACC_data_end(void);
void GOACC_enter_data(int flags, LIST, int async, int waits, ...);
void GOACC_exit_data(int flags, LIST, int async, int waits, ...);
void GOACC_update(int flags, LIST, int async, int waits, ...);
void GOACC_declare(int flags, LIST);
void GOACC_wait(int async, int waits, ...);

// Those of earlier releases.

#define NARROW_LIST \
  const void *unused, size_t count, void **addresses, size_t *sizes, unsigned char *kinds

void GOMP_target(int device, void (*kernel)(void*), NARROW_LIST);
void GOMP_target_data(int device, NARROW_LIST);
void GOMP_target_update(int device, NARROW_LIST);
void GOACC_enter_exit_data(int flags, LIST, int async, int waits, ...);
void GOACC_parallel(int flags, void (*kernel)(void*), LIST, int gangs, int workers, int lanes,
                    int async, int waits, ...);
