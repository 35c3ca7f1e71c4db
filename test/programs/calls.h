// For C programs that call libomptarget's entry points with items of their own making.
#pragma once

#include <stdint.h>
#include <stdlib.h>

enum {
  TO = 0x1,
  FROM = 0x2,
  ALWAYS = 0x4,
  DELETE = 0x8,
  PTR_AND_OBJ = 0x10,
  TARGET_PARAM = 0x20,
  RETURN_PARAM = 0x40,
  PRIVATE = 0x80,
  LITERAL = 0x100,
  IMPLICIT = 0x200,
  CLOSE = 0x400,
  PRESENT = 0x1000,
  OMPX_HOLD = 0x2000,
  ATTACH = 0x4000,
};
#define NON_CONTIG (INT64_C(1) << 44)
#define MEMBER_OF(parent) ((int64_t)((parent) + 1) << 48)

enum { DEFAULT_DEVICE = -1, MAX_ITEMS = 8 };

typedef void Mapper(void* handle, void* base, void* begin, int64_t size, int64_t type, void* name);

typedef struct {
  int32_t n;
  void *base[MAX_ITEMS], *begin[MAX_ITEMS];
  int64_t size[MAX_ITEMS], type[MAX_ITEMS];
  Mapper* mapper[MAX_ITEMS];
} Items;

// One dimension of a NON_CONTIG item.
typedef struct {
  uint64_t offset, count, stride;
} Dimension;

typedef struct {
  int32_t unused[4];
  const char* text;
} Location;

typedef struct {
  uint32_t version, n;
  void **base, **begin;
  int64_t *size, *type;
  char** names;
  Mapper** mappers;
  uint64_t trip_count, flags;
  uint32_t teams[3], threads[3], dynamic_memory;
} KernelArgs;

typedef struct {
  uint64_t zero;
  uint16_t version, kind;
  uint32_t flags;
  void* address;
  const char* name;
  uint64_t size, data;
  void* aux;
} OffloadEntry;

// Runs of parameters that the entry points share, and the matching runs of arguments.
#define ITEM_TYPES int32_t, void**, void**, int64_t*, int64_t*
#define NAMED_ITEM_TYPES ITEM_TYPES, char**, Mapper**
#define TEAM_TYPES int32_t, int32_t
#define DEPEND_TYPES int32_t, void*, int32_t, void*
#define ITEMS(list) (list)->n, (list)->base, (list)->begin, (list)->size, (list)->type
#define NAMED_ITEMS(list) ITEMS(list), NULL, (list)->mapper
#define NO_DEPENDS 0, NULL, 0, NULL

#define DECLARE_DATA_CALLS(verb)                                                \
  void __tgt_target_data_##verb(int64_t, ITEM_TYPES);                           \
  void __tgt_target_data_##verb##_nowait(int64_t, ITEM_TYPES, DEPEND_TYPES);    \
  void __tgt_target_data_##verb##_mapper(Location*, int64_t, NAMED_ITEM_TYPES); \
  void __tgt_target_data_##verb##_nowait_mapper(Location*, int64_t, NAMED_ITEM_TYPES, DEPEND_TYPES)
DECLARE_DATA_CALLS(begin);
DECLARE_DATA_CALLS(end);
DECLARE_DATA_CALLS(update);

int __tgt_target(int64_t, void*, ITEM_TYPES);
int __tgt_target_nowait(int64_t, void*, ITEM_TYPES, DEPEND_TYPES);
int __tgt_target_teams(int64_t, void*, ITEM_TYPES, TEAM_TYPES);
int __tgt_target_teams_nowait(int64_t, void*, ITEM_TYPES, TEAM_TYPES, DEPEND_TYPES);
int __tgt_target_mapper(Location*, int64_t, void*, NAMED_ITEM_TYPES);
int __tgt_target_nowait_mapper(Location*, int64_t, void*, NAMED_ITEM_TYPES, DEPEND_TYPES);
int __tgt_target_teams_mapper(Location*, int64_t, void*, NAMED_ITEM_TYPES, TEAM_TYPES);
int __tgt_target_teams_nowait_mapper(Location*, int64_t, void*, NAMED_ITEM_TYPES, TEAM_TYPES,
                                     DEPEND_TYPES);
int __tgt_target_kernel(Location*, int64_t, TEAM_TYPES, void*, KernelArgs*);
int __tgt_target_kernel_nowait(Location*, int64_t, TEAM_TYPES, void*, KernelArgs*, DEPEND_TYPES);
void __tgt_push_mapper_component(void*, void*, void*, int64_t, int64_t, void*);
int64_t __tgt_mapper_num_components(void*);
void __tgt_register_requires(int64_t);

// The linker brackets the program's offload entries with these.
extern OffloadEntry __start_llvm_offload_entries[], __stop_llvm_offload_entries[];

// The id of the kernel in a program that has exactly one target region.
static inline void* only_kernel(void) {
  for (OffloadEntry* e = __start_llvm_offload_entries; e < __stop_llvm_offload_entries; e++)
    if (e->address && e->size == 0) return e->address;
  abort();
}

static inline void add_item(Items* list, void* base, void* begin, int64_t size, int64_t type) {
  if (list->n == MAX_ITEMS) abort();
  int i = list->n++;
  list->base[i] = base;
  list->begin[i] = begin;
  list->size[i] = size;
  list->type[i] = type;
  list->mapper[i] = NULL;
}

static inline Items one_item(void* base, void* begin, int64_t size, int64_t type) {
  Items list = {0};
  add_item(&list, base, begin, size, type);
  return list;
}

static inline KernelArgs kernel_args(Items* list) {
  return (KernelArgs){.version = 3,
                      .n = list->n,
                      .base = list->base,
                      .begin = list->begin,
                      .size = list->size,
                      .type = list->type,
                      .mappers = list->mapper};
}

// The four calls as a current compiler makes them, without a location or names.
static inline void call_begin(int device, Items list) {
  __tgt_target_data_begin_mapper(NULL, device, NAMED_ITEMS(&list));
}

static inline void call_end(int device, Items list) {
  __tgt_target_data_end_mapper(NULL, device, NAMED_ITEMS(&list));
}

static inline void call_update(int device, Items list) {
  __tgt_target_data_update_mapper(NULL, device, NAMED_ITEMS(&list));
}

static inline int call_kernel(int device, Items list) {
  KernelArgs args = kernel_args(&list);
  return __tgt_target_kernel(NULL, device, -1, 0, only_kernel(), &args);
}
