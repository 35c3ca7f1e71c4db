// The fixed parts of the programs that `c_program` writes, and the runtimes' names for their bits.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace tofrom::rerun::c_text {

using NamedValue = std::pair<std::uint64_t, std::string_view>;

inline constexpr NamedValue llvm_bits[] = {
    {0x1, "TO"},           {0x2, "FROM"},          {0x4, "ALWAYS"},           {0x8, "DELETE"},
    {0x10, "PTR_AND_OBJ"}, {0x20, "TARGET_PARAM"}, {0x40, "RETURN_PARAM"},    {0x80, "PRIVATE"},
    {0x100, "LITERAL"},    {0x200, "IMPLICIT"},    {0x400, "CLOSE"},          {0x1000, "PRESENT"},
    {0x2000, "OMPX_HOLD"}, {0x4000, "ATTACH"},     {1UL << 44, "NON_CONTIG"},
};

inline constexpr NamedValue gomp_kinds[] = {
    {0x00, "ALLOC"},
    {0x01, "TO"},
    {0x02, "FROM"},
    {0x03, "TOFROM"},
    {0x04, "POINTER"},
    {0x05, "TO_PSET"},
    {0x06, "FORCE_PRESENT"},
    {0x07, "DELETE"},
    {0x08, "FORCE_DEVICEPTR"},
    {0x09, "DEVICE_RESIDENT"},
    {0x0a, "LINK"},
    {0x0b, "IF_PRESENT"},
    {0x0c, "FIRSTPRIVATE"},
    {0x0d, "FIRSTPRIVATE_INT"},
    {0x0e, "USE_DEVICE_PTR"},
    {0x0f, "ZERO_LEN_ARRAY_SECTION"},
    {0x10, "USE_DEVICE_PTR_IF_PRESENT"},
    {0x11, "ALWAYS_TO"},
    {0x12, "ALWAYS_FROM"},
    {0x13, "ALWAYS_TOFROM"},
    {0x17, "RELEASE"},
    {0x1c, "STRUCT"},
    {0x1d, "ALWAYS_POINTER"},
    {0x1e, "POINTER_TO_ZERO_LEN"},
    {0x1f, "DELETE_ZERO_LEN"},
    {0x50, "ATTACH"},
    {0x51, "DETACH"},
    {0x52, "ATTACH_ZERO_LEN"},
    {0x5c, "STRUCT_UNORD"},
    {0x60, "IMPLICIT_ALLOC"},
    {0x61, "IMPLICIT_TO"},
    {0x62, "IMPLICIT_FROM"},
    {0x63, "IMPLICIT_TOFROM"},
    {0x80, "FORCE_ALLOC"},
    {0x81, "FORCE_TO"},
    {0x82, "FORCE_FROM"},
    {0x83, "FORCE_TOFROM"},
    {0x95, "ALWAYS_PRESENT_TO"},
    {0x96, "ALWAYS_PRESENT_FROM"},
    {0x97, "ALWAYS_PRESENT_TOFROM"},
    {0xd1, "FORCE_DETACH"},
};

inline constexpr std::string_view includes = R"(#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
)";

inline constexpr std::string_view llvm_entry = R"(
typedef struct {
  void* address;
  const char* name;
  size_t size;
  int32_t flags, data;
} Entry;
)";

inline constexpr std::string_view llvm_helpers = R"(
#define MEMBER_OF(index) ((uint64_t)(index + 1) << 48)

static void *bases[ITEMS], *begins[ITEMS], *mappers[ITEMS];
static uint64_t sizes[ITEMS], types[ITEMS];

typedef struct {
  uint32_t version, count;
  void *bases, *begins, *sizes, *types, *names, *mappers;
  uint64_t trip_count, flags;
  uint32_t teams[3], threads[3], dynamic_memory;
} KernelArguments;

static inline void item(int i, void* base, void* begin, uint64_t size, uint64_t type) {
  bases[i] = base, begins[i] = begin, sizes[i] = size, types[i] = type, mappers[i] = NULL;
}

void __tgt_register_lib(void* library);
void __tgt_push_mapper_component(void*, void* base, void* begin, uint64_t size, uint64_t type, void*);

static void register_image(const char* path) {
  static char contents[1 << 20];
  FILE* file = fopen(path, "rb");
  if (file == NULL) perror(path), exit(2);
  static struct { void *begin, *end, *entries, *entries_end; } image;
  static struct { int32_t count; void *image, *entries, *entries_end; } library = {1, &image};
  image.begin = contents;
  image.end = contents + fread(contents, 1, sizeof contents, file);
  library.entries = image.entries = entries;
  library.entries_end = image.entries_end = entries + sizeof entries / sizeof *entries;
  fclose(file);
  __tgt_register_lib(&library);
}
)";

inline constexpr std::string_view gomp_helpers = R"(
#define ALIGN(bytes) (__builtin_ctzll(bytes) << 8)

static void* bases[ITEMS];
static size_t sizes[ITEMS];
static unsigned short kinds[ITEMS];
unsigned char narrow_kinds[ITEMS];
// One `out` dependence.
void* dependences[] = {(void*)1, (void*)1, dependences};

static inline void item(int i, void* address, size_t size, unsigned short kind) {
  bases[i] = address, sizes[i] = size, kinds[i] = kind, narrow_kinds[i] = kind | kind >> 5;
}

void kernel(void* arguments) {}
)";

inline constexpr std::string_view observer = R"(
static char before[sizeof memory], is_pointer[sizeof memory];
static int call;

// Each call finds its own number in all the data, so a byte that comes back says when it left.
static void start(const char* what) {
  printf("%d. %s\n", ++call, what);
  fflush(stdout);
  for (size_t i = 0; i < sizeof memory; i++)
    if (!is_pointer[i]) before[i] = memory[i] = (char)(128 + call % 128);
}

static inline void set_word(size_t at, const void* value) {
  memcpy(memory + at, &value, sizeof value);
  memcpy(before + at, &value, sizeof value);
  memset(is_pointer + at, 1, sizeof value);
}

enum { SAME = -2, ADDRESS = -1, UNSET = 0 };

// One of those, or the call that a byte which has changed is from.
static int change_at(size_t i) {
  size_t word = i / 8 * 8;
  if (is_pointer[i]) return memcmp(memory + word, before + word, 8) ? ADDRESS : SAME;
  if (memory[i] == before[i]) return SAME;
  int earlier = call - ((call - memory[i]) & 127);
  return memory[i] & 128 && earlier > 0 ? earlier : UNSET;
}

static void observe(int device) {
  for (size_t i = 0, end = 0; i < sizeof memory; i = end) {
    int change = change_at(i);
    while (end < sizeof memory && change_at(end) == change) end++;
    if (change == SAME) continue;
    Variable in = {"memory", 0, sizeof memory};
    for (const Variable* each = variables; each->name; each++)
      if (i - each->at < each->bytes && each->bytes < in.bytes) in = *each;
    printf("   came back: %zu bytes at %s + %zu, ", end - i, in.name, i - in.at);
    if (change > 0) printf("as they were at call %d\n", change);
    else puts(change == ADDRESS ? "over a pointer" : "never set");
  }
  memcpy(before, memory, sizeof memory);
  if (device < 0) return;
  printf("   present on device %d:", device);
  for (const Variable* each = variables; each->name; each++)
    if (omp_target_is_present(memory + each->at, device)) printf(" %s", each->name);
  puts("");
}
)";

}  // namespace tofrom::rerun::c_text
