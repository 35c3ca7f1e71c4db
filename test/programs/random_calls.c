// random_calls SEED COUNT: makes COUNT seeded random calls straight to libomptarget.
//
// The items lie in a small arena, so they collide often. To steer clear of calls that abort or
// copy outside a device block, the program tracks which bytes belong to which entry. It keeps no
// counts: after a call that can remove entries, it asks the runtime which are left.
#include <string.h>

#include "calls.h"
#include "check.h"

enum { DEVICES = 2, SPAN = 384, WORD = sizeof(void*), MAPPERS = 2, BLOCKS = 4, BLOCK = 64 };
enum Call { BEGIN, END, UPDATE, KERNEL };
enum Fit { ABSENT, CONTAINED, OVERLAP };

// A range of the arena, in bytes.
typedef struct {
  int at, size;
} Range;

// Only the first SPAN bytes are mapped; large private items read the rest.
static _Alignas(256) char arena[SPAN + 2048];
// What the arena holds before each call, whatever earlier calls copied back.
static _Alignas(256) char contents[SPAN];
// The entry that holds each byte; size 0 if there is none.
static Range entries[DEVICES][SPAN];
// The bytes at which the items of the current call start.
static char item_starts[SPAN];
static void *backing[DEVICES], *blocks[DEVICES][BLOCKS];
static Items pushes[MAPPERS];
static Dimension dimensions[MAX_ITEMS][4];
static uint64_t state;
static int device;

// The kernel. It takes no notice of the arguments it is launched with.
void empty_kernel(void) {
#pragma omp target
  (void)0;
}

static int below(int limit) {
  state = state * UINT64_C(6364136223846793005) + 1;
  return (int)((state >> 33) % (uint64_t)limit);
}

static int one_in(int n) { return below(n) == 0; }
static int64_t sometimes(int64_t bits, int n) { return one_in(n) ? bits : 0; }
static int least(int a, int b) { return a < b ? a : b; }

static enum Fit fit(Range r) {
  Range first = entries[device][r.at];
  if (first.size) return r.at + r.size <= first.at + first.size ? CONTAINED : OVERLAP;
  for (int i = 1; i < r.size; i++)
    if (entries[device][r.at + i].size) return OVERLAP;
  return ABSENT;
}

static void note(Range r, Range entry) {
  for (int i = 0; i < r.size; i++) entries[device][r.at + i] = entry;
}

// An item can only have found the entry that holds its first byte, or else the next entry.
static void forget_removed_entries(void) {
  int suspect = 0;
  for (int at = 0; at < SPAN; at++) {
    Range entry = entries[device][at];
    suspect |= item_starts[at];
    if (!suspect || !entry.size) continue;
    if (!omp_target_is_present(arena + at, device)) note(entry, (Range){0, 0});
    suspect = 0;
  }
}

static Range part_of(Range whole) {
  int skip = below(whole.size);
  return (Range){whole.at + skip, 1 + below(whole.size - skip)};
}

// An entry, a part of one, or any range; sometimes of zero length.
static Range pick_range(void) {
  int grain = one_in(5) ? 1 : WORD;
  Range r = {below(SPAN / grain) * grain, 0};
  r.size = least((1 + below(5 * WORD / grain)) * grain, SPAN - r.at);
  Range entry = entries[device][r.at];
  if (entry.size && !one_in(4)) r = one_in(3) ? part_of(entry) : entry;
  if (one_in(10)) r.size = 0;
  return r;
}

// The start of the object that a range is a section of.
static char* pick_base(Range r) {
  return arena + r.at - (one_in(3) ? below(least(r.at, 40) + 1) : 0);
}

// A pointer in the arena, which is made to point at `pointee` or before it.
static Range pick_pointer(Range pointee) {
  // Each part of the arena has its usual pointer, so that attachments repeat.
  int word = one_in(3) ? below(SPAN / WORD) : pointee.at / (4 * WORD) * 7 % (SPAN / WORD);
  Range pointer = {word * WORD, WORD};
  char* value = pick_base(pointee);
  memcpy(contents + pointer.at, &value, WORD);
  return pointer;
}

// Drops the bits that would make the item abort or copy out of bounds, and notes a new entry.
static int64_t make_safe(enum Call call, Range r, int64_t type, int uncounted) {
  enum Fit how = fit(r);
  int maps = call == BEGIN || call == KERNEL;
  item_starts[r.at] = 1;
  if (how != CONTAINED) type &= ~PRESENT;
  if (how == ABSENT && maps) note(r, r);
  if (how == OVERLAP && maps) type |= IMPLICIT;
  if (how == OVERLAP && type & IMPLICIT) type &= ~(FROM | ALWAYS | (uncounted ? TO : 0));
  return type;
}

static int64_t pick_type(enum Call call) {
  int64_t type = below(4);  // TO and FROM
  type |= sometimes(ALWAYS, 5);
  type |= sometimes(DELETE, call == END ? 2 : 12);
  type |= sometimes(IMPLICIT, 6);
  type |= sometimes(CLOSE, 10);
  type |= sometimes(PRESENT, 5);
  type |= sometimes(OMPX_HOLD, call == END ? 4 : 12);
  if (call == BEGIN) type |= sometimes(RETURN_PARAM, 6);
  return type;
}

// A plain item, a member of an earlier item, or a pointer with its pointee.
static void add_mapped(Items* list, enum Call call, int64_t extra, int pushed) {
  Range r = pick_range();
  int64_t type = pick_type(call) | extra;
  int member = list->n && one_in(3);
  if (member) {
    int parent = one_in(4) ? below(list->n) : list->n - 1;
    type |= MEMBER_OF(parent);
    int has_range = list->size[parent] && !(list->type[parent] & (NON_CONTIG | PRIVATE | ATTACH));
    if (has_range && !one_in(4))
      r = part_of((Range){(int)((char*)list->begin[parent] - arena), (int)list->size[parent]});
  }
  char* base = pick_base(r);
  if (one_in(4)) {
    Range pointer = pick_pointer(r);
    if (fit(pointer) != OVERLAP) {
      type = make_safe(call, pointer, type | PTR_AND_OBJ, 0);
      base = arena + pointer.at;
    }
  }
  type = make_safe(call, r, type, member || (pushed && list->n == 0));
  add_item(list, base, arena + r.at, r.size, type);
}

// An ATTACH item for a pointer or a wider descriptor.
static void add_attach(Items* list, int64_t extra) {
  Range pointee = pick_range(), pointer = pick_pointer(pointee);
  if (one_in(3)) pointer.size = least(WORD * (2 + below(2)), SPAN - pointer.at);
  add_item(list, arena + pointer.at, arena + pointee.at, pointer.size,
           ATTACH | sometimes(ALWAYS, 2) | extra);
}

static void add_private(Items* list, int64_t extra) {
  char* at = arena + below(SPAN);
  int size = one_in(6) ? 1020 + below(9) : 1 + below(40);
  add_item(list, at, at, size, PRIVATE | (one_in(4) ? 0 : TO) | extra);
}

// A lambda object, mapped or firstprivate, and one address that it captured.
static void add_lambda(Items* list) {
  Range object = pick_range(), captured = pick_range();
  if (object.size < WORD || fit(object) == OVERLAP) return;
  int64_t type = TARGET_PARAM | TO | IMPLICIT;
  type = one_in(2) ? type | PRIVATE : make_safe(KERNEL, object, type, 0);
  char* at = arena + object.at;
  add_item(list, at, at, object.size, type);
  add_item(list, at + below(object.size - WORD + 1), arena + captured.at, captured.size,
           PTR_AND_OBJ | LITERAL | IMPLICIT | MEMBER_OF(list->n - 1));
}

static void add_strided(Items* list) {
  Dimension* dims = dimensions[list->n];
  int count = 1 + below(4);
  uint64_t stride = 1 << below(3);
  for (int i = count - 1; i >= 0; i--) {
    dims[i].offset = below(2);
    dims[i].count = 1 + below(3);
    dims[i].stride = stride;
    stride *= dims[i].count + below(2);  // without a gap, the runtime merges the dimensions
  }
  int64_t type = NON_CONTIG | (1 + below(3));
  add_item(list, arena + pick_range().at, dims, count, type);
}

static void push_all(void* handle, const Items* list) {
  for (int i = 0; i < list->n; i++) {
    CHECK(__tgt_mapper_num_components(handle) == i);
    __tgt_push_mapper_component(handle, list->base[i], list->begin[i], list->size[i], list->type[i],
                                NULL);
  }
}

static void first_mapper(void* handle, void* base, void* begin, int64_t size, int64_t type,
                         void* name) {
  push_all(handle, &pushes[0]);
}

static void second_mapper(void* handle, void* base, void* begin, int64_t size, int64_t type,
                          void* name) {
  push_all(handle, &pushes[1]);
}

// An item whose mapper pushes up to four items, which need have nothing to do with it.
static void add_mapper(Items* list, enum Call call, int64_t extra, int which) {
  Items* pushed = &pushes[which];
  pushed->n = 0;
  for (int n = below(5); n > 0; n--) {
    if (one_in(8))
      add_attach(pushed, 0);
    else
      add_mapped(pushed, call, 0, 1);
  }
  Range r = pick_range();
  add_item(list, arena + r.at, arena + r.at, r.size, below(4) | extra);
  list->mapper[list->n - 1] = which ? second_mapper : first_mapper;
}

static void directive(enum Call call) {
  Items list = {0};
  int count = 1 + below(6), mappers = 0;
  memset(item_starts, 0, SPAN);
  while (list.n < count) {
    int64_t param = call == KERNEL && !one_in(4) ? TARGET_PARAM : 0;
    int shape = below(20);
    if (shape < 2)
      add_attach(&list, param && one_in(2) ? param | PRIVATE : 0);
    else if (shape < 3)
      add_item(&list, arena, arena, WORD, LITERAL | param);
    else if (shape < 5 && mappers < MAPPERS)
      add_mapper(&list, call, param, mappers++);
    else if (shape < (call == KERNEL ? 10 : 6))
      add_private(&list, param);
    else if (shape < 12 && call == KERNEL && list.n + 2 <= count)
      add_lambda(&list);
    else if (shape < 10 && call == UPDATE)
      add_strided(&list);
    else
      add_mapped(&list, call, param, 0);
  }
  memcpy(arena, contents, SPAN);
  if (call == BEGIN) call_begin(device, list);
  if (call == END) call_end(device, list);
  if (call == UPDATE) call_update(device, list);
  if (call == KERNEL) CHECK(call_kernel(device, list) == 0);
  if (call == END || call == KERNEL) forget_removed_entries();
}

// Associates a free range, or tries again at the start of an entry. Entries stay disjoint.
static void associate(Range r) {
  Range entry = entries[device][r.at];
  int is_free = fit(r) == ABSENT;
  if (!is_free && !(entry.size && entry.at == r.at)) return;
  size_t offset = r.at + (one_in(4) ? WORD : 0);
  if (!omp_target_associate_ptr(arena + r.at, backing[device], r.size, offset, device) && is_free)
    note(r, r);
}

// Copies from one allocated block, or the host, to another.
static void copy_block(void) {
  static char host_block[BLOCK];
  void* ends[2];
  int devices[2];
  for (int i = 0; i < 2; i++) {
    int d = below(DEVICES + 1);
    ends[i] = d < DEVICES ? blocks[d][below(BLOCKS)] : host_block;
    devices[i] = d < DEVICES ? d : omp_get_initial_device();
  }
  if (ends[0] && ends[1])
    omp_target_memcpy(ends[0], ends[1], below(WORD + 1), 0, WORD, devices[0], devices[1]);
}

static void routine(void) {
  Range r = pick_range(), entry = entries[device][r.at];
  void** block = &blocks[device][below(BLOCKS)];
  int choice = below(10);
  if (choice < 1) {
    associate(r);
  } else if (choice < 5) {
    if (!omp_target_disassociate_ptr(arena + r.at, device)) note(entry, (Range){0, 0});
  } else if (choice < 6) {
    CHECK(omp_target_is_present(arena + r.at, device) == (entry.size != 0));
    CHECK((omp_get_mapped_ptr(arena + r.at, device) != NULL) == (entry.size != 0));
  } else if (choice < 8) {
    omp_target_free(*block, device);
    // Sizes that entries have too, so that both draw on the same pooled blocks.
    *block = one_in(4) ? NULL : omp_target_alloc((size_t)WORD * (2 + below(4)), device);
  } else {
    copy_block();
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: random_calls SEED COUNT\n");
    return 2;
  }
  state = strtoull(argv[1], NULL, 10) * UINT64_C(0x9e3779b97f4a7c15);
  for (int d = 0; d < DEVICES; d++) backing[d] = omp_target_alloc(SPAN + WORD, d);
  for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
    device = below(DEVICES);
    int choice = below(20);
    if (choice < 3)
      directive(BEGIN);
    else if (choice < 10)
      directive(END);
    else if (choice < 13)
      directive(UPDATE);
    else if (choice < 17)
      directive(KERNEL);
    else
      routine();
  }
  return 0;
}
