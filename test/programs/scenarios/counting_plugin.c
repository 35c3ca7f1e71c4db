// A libgomp plugin that shares no code with the recorder. It appends a line for each operation to
// the file `tool.log`, and leaves the work, and all other functions, to the plugin that it links.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>

static int log_file;

__attribute__((constructor)) static void open_log(void) {
  log_file = open("tool.log", O_WRONLY | O_CREAT | O_APPEND, 0666);
}

#define COUNT(word, bytes, Result, name, parameters, arguments)                      \
  Result GOMP_OFFLOAD_##name parameters {                                            \
    dprintf(log_file, word " %zu\n", (size_t)(bytes));                               \
    __typeof__(GOMP_OFFLOAD_##name)* next = dlsym(RTLD_NEXT, "GOMP_OFFLOAD_" #name); \
    return next arguments;                                                           \
  }

#define COUNT_COPIES(word, name)                                                         \
  COUNT(word, bytes, bool, name, (int device, void* to, const void* from, size_t bytes), \
        (device, to, from, bytes))                                                       \
  COUNT(word, bytes, bool, openacc_async_##name,                                         \
        (int device, void* to, const void* from, size_t bytes, void* queue),             \
        (device, to, from, bytes, queue))

COUNT("alloc", bytes, void*, alloc, (int device, size_t bytes), (device, bytes))
COUNT("free", 0, bool, free, (int device, void* block), (device, block))
COUNT_COPIES("to_device", host2dev)
COUNT_COPIES("from_device", dev2host)
