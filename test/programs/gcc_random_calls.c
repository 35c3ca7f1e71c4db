// gcc_random_calls MODEL SEED COUNT [fatal]: makes COUNT seeded random calls straight to libgomp,
// which must have two devices. MODEL is `openmp`, `openacc` or `mixed`. With `fatal`, calls go on
// after those, less and less carefully, until libgomp stops the program.
//
// The program asks libgomp what is present. It keeps only the counts that it needs to stay clear of
// undefined behaviour.
#include <assert.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gcc_calls.h"

enum { DEVICES = 2, WORD = sizeof(void*), MEMBERS = 5, RECORDS = 4, ARRAYS = 14, BLOCK = 64 };
enum { MOST_ITEMS = 48, MOST_DEPTH = 5, QUEUES = 3, SYNC = -2, HOST = -2, DESCRIPTOR = 64 };
typedef enum { KERNEL, REGION, ENTER, EXIT, UPDATE } Call;

typedef struct {
  char* at;
  size_t size;
} Range;

// What is known of a Piece on one device.
typedef struct {
  Range entry;
  // Open regions that hold a reference, and those that need another to outlast them.
  int holds, pins;
  // OpenMP's `enter data` calls that are not yet undone, and the last call that changed that.
  int enters, counted_by;
  bool is_entered_by_openacc, was_attached;
  // OpenACC's `enter data` of a present group counts the neighbours in the list that created the
  // entry. They are known to be there still if that list was one group, or is an open region's.
  bool has_own_group;
  int made_by_region;
  // The program's own device memory, and which model gave it to the entry.
  void* backing;
  bool is_adopted;
} State;

// Storage that has at most one entry on a device.
typedef struct Piece {
  Range all;
  // The piece that keeps the counts: for a member, its record's.
  struct Piece* owner;
  State on[DEVICES];
  // For a pointer: the attachments of `enter data` and of open regions.
  int attached[DEVICES], region_attached[DEVICES];
} Piece;

typedef struct {
  Piece data, pointer, descriptor;
  bool is_allocated;
} Array;

// A structure whose odd members are pointers. It is mapped whole or by members.
typedef struct {
  Piece whole, members[MEMBERS];
  Array* targets[MEMBERS];
} Record;

typedef struct {
  size_t count;
  void* addresses[MOST_ITEMS];
  size_t sizes[MOST_ITEMS];
  unsigned short kinds[MOST_ITEMS];
  // What each item refers to, and the pointer that it attaches or detaches.
  Piece *pieces[MOST_ITEMS], *pointers[MOST_ITEMS];
  Call call;
  int device, async;
  bool is_openacc, is_on_host, is_deferred, has_infinite;
} List;

static _Alignas(256) char arena[1 << 18], scratch[1 << 16];
static char declared[96], linked[80];
#pragma omp declare target to(declared) link(linked)

static Array arrays[ARRAYS];
static Record records[RECORDS];
static Piece empty;
static List list, regions[MOST_DEPTH];
static void* blocks[DEVICES];
static uint64_t random_state;
static int depth, calls, openacc_device, carelessness;
static bool uses_openmp, uses_openacc;

static size_t below(size_t limit) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return (random_state >> 33) % limit;
}

static bool one_in(size_t n) { return below(n) == 0; }

#define PICK(...) ((const int[]){__VA_ARGS__}[below(sizeof(int[]){__VA_ARGS__} / sizeof(int))])

// Whether to do what libgomp may stop the program for.
static bool dares(void) { return carelessness != 0 && below(1000) < (size_t)carelessness; }

static void place(Piece* piece, size_t size, size_t gap) {
  static size_t used = WORD;
  used = (used + gap + WORD - 1) / WORD * WORD;
  *piece = (Piece){.all = {arena + used, size}, .owner = piece};
  used += size;
}

static void lay_out(void) {
  for (Array* array = arrays; array < arrays + ARRAYS; array++) {
    const int size =
        one_in(3) ? PICK(4088, 4095, 4096, 4097, 32767, 32768, 32769) : 1 + (int)below(90);
    place(&array->data, array < arrays + 6 || size < 5000 ? size : 40, PICK(0, 0, 8));
    place(&array->pointer, WORD, WORD);
    place(&array->descriptor, DESCRIPTOR, WORD);
  }
  arrays[0].data.all = (Range){declared, sizeof declared};
  for (int i = 0; i < DEVICES; i++) arrays[0].data.on[i].entry = arrays[0].data.all;
  for (Record* record = records; record < records + RECORDS; record++) {
    const size_t last = PICK(56, 64, 4144, 4152, 4160);
    const size_t offsets[] = {4, 8, 16, 48, last}, sizes[] = {4, WORD, 24, WORD, 16};
    place(&record->whole, last + 24, WORD);
    for (int i = 0; i < MEMBERS; i++) {
      const Range range = {record->whole.all.at + offsets[i], sizes[i]};
      record->members[i] = (Piece){.all = range, .owner = &record->whole};
      record->targets[i] = arrays + below(ARRAYS);
    }
  }
  place(&empty, 0, WORD);
}

// Copies back bring device addresses.
static void restore_pointers(void) {
  for (Array* array = arrays; array < arrays + ARRAYS; array++) {
    *(char**)array->pointer.all.at = array->data.all.at;
    *(char**)array->descriptor.all.at = array->is_allocated ? array->data.all.at : NULL;
  }
  for (Record* record = records; record < records + RECORDS; record++) {
    for (int i = 1; i < MEMBERS; i += 2)
      *(char**)record->members[i].all.at = record->targets[i]->data.all.at;
  }
}

static State* state(Piece* piece) { return &piece->on[list.device]; }
static bool is_present(Piece* piece) { return state(piece)->entry.at != NULL; }
static bool is_structured(void) { return list.call == KERNEL || list.call == REGION; }

static Record* record_of(const Piece* piece) {
  for (Record* record = records; record < records + RECORDS; record++) {
    if (piece->owner == &record->whole) return record;
  }
  return NULL;
}

static int present_members(Record* record) {
  int count = 0;
  for (int i = 0; i < MEMBERS; i++) count += is_present(&record->members[i]);
  return count;
}

// The entry that holds a member or a descriptor, or null.
static Piece* holder_of(Piece* piece) {
  if (is_present(piece->owner)) return piece->owner;
  return is_present(piece) ? piece : NULL;
}

static void forget_if_gone(Piece* piece) {
  if (!is_present(piece) || omp_target_is_present(state(piece)->entry.at, list.device)) return;
  *state(piece) = (State){0};
}

static void refresh(Piece* piece) {
  Record* record = record_of(piece);
  if (piece == &empty) {
    if (state(piece)->holds + state(piece)->enters == 0) *state(piece) = (State){0};
    return;
  }
  forget_if_gone(piece->owner);
  if (holder_of(piece) == NULL) piece->attached[list.device] = 0;
  for (int i = 0; record != NULL && i < MEMBERS; i++) {
    Piece* member = &record->members[i];
    forget_if_gone(member);
    if (holder_of(member) == NULL) member->attached[list.device] = 0;
  }
  if (record != NULL && !is_present(&record->whole) && present_members(record) == 0)
    *state(&record->whole) = (State){0};
}

static void add(Piece* piece, void* address, size_t size, int kind) {
  const size_t i = list.count++;
  list.addresses[i] = address;
  list.sizes[i] = size;
  list.kinds[i] = (unsigned short)(kind | PICK(0, 2, 3, 3, 3, 4, 6, one_in(4) ? 12 : 3) << 8);
  list.pieces[i] = piece;
  list.pointers[i] = NULL;
  // A group's count would turn an infinite one into the mark of a `link` variable.
  list.has_infinite |= piece != NULL && (piece == &arrays[0].data || state(piece)->backing != NULL);
}

static void add_mapped(Piece* piece, Range range, int kind) {
  if (holder_of(piece) == NULL) {
    state(piece)->entry = range;
    state(piece)->has_own_group = list.call == ENTER && list.is_openacc;
    state(piece)->made_by_region = list.call == REGION && !uses_openmp ? depth + 1 : 0;
  }
  add(piece, range.at, range.size, kind);
}

static Range part_of(Range range) {
  if (!one_in(3)) return range;
  const size_t offset = below(range.size);
  return (Range){range.at + offset, 1 + below(range.size - offset)};
}

static Range section_of(Piece* piece) {
  return part_of(is_present(piece) ? state(piece)->entry : piece->all);
}

// `is_there` and `was_there`: with and without the earlier items of this list.
static int map_kind(bool is_there, bool was_there) {
  if (list.is_openacc && is_structured()) {
    if ((was_there && one_in(4)) || dares()) return PRESENT;
    if ((!is_there && one_in(6)) || dares()) return FORCE | PICK(ALLOC, TO, FROM, TOFROM);
    return PICK(ALLOC, TO, FROM, TOFROM);
  }
  if (list.is_openacc) return PICK(ALLOC, TO, TO);
  if (list.call == ENTER) return PICK(ALLOC, TO, TO, ALWAYS | TO);
  return PICK(ALLOC, TO, FROM, TOFROM, TOFROM, ALWAYS | PICK(TO, FROM, TOFROM), IMPLICIT | TOFROM);
}

// A queued copy back would change a pointer at a time that the program does not choose.
static int sparing_pointers(int kind) {
  if (list.async == SYNC || kind == PRESENT || (kind & ~FORCE) > TOFROM) return kind;
  return list.call == EXIT ? RELEASE : kind & ~FROM;
}

static bool is_in_list(const Piece* piece) {
  for (size_t i = 0; i < list.count; i++) {
    if (list.pieces[i] != NULL && list.pieces[i]->owner == piece->owner) return true;
  }
  return false;
}

static bool may_lead_group(Array* array) {
  const State* known = state(&array->data);
  return !list.is_openacc || list.call != ENTER || !is_present(&array->data) ||
         known->has_own_group ||
         (known->made_by_region != 0 && !regions[known->made_by_region - 1].has_infinite);
}

// Returns the section's distance from the start of the array.
static size_t map_array(Array* array) {
  Piece* piece = &array->data;
  const int kind = map_kind(is_present(piece), is_present(piece) && !is_in_list(piece));
  const bool is_whole = (kind & IMPLICIT) == IMPLICIT || dares();
  const Range range = is_whole ? piece->all : section_of(piece);
  add_mapped(piece, range, kind);
  return (size_t)((is_whole ? state(piece)->entry : range).at - piece->all.at);
}

static void add_pointer(Piece* pointer, size_t bias, int kind) {
  if (!is_present(pointer)) state(pointer)->entry = pointer->all;
  add(pointer, pointer->all.at, bias, kind);
}

static void add_attach(Piece* pointer, size_t bias, int kind) {
  Piece* holder = holder_of(pointer);
  add(holder, pointer->all.at, bias, kind);
  if (holder != NULL) list.pointers[list.count - 1] = pointer;
}

static void map_with_pointer(Array* array) {
  if (!may_lead_group(array)) return;
  const bool is_new = !is_present(&array->data);
  const size_t bias = map_array(array);
  if (is_new && is_present(&array->pointer)) state(&array->data)->has_own_group = false;
  add_pointer(&array->pointer, bias, POINTER);
}

static void map_with_descriptor(Array* array) {
  Piece* descriptor = &array->descriptor;
  if (!is_in_list(descriptor)) array->is_allocated = !one_in(5);
  const size_t bias = array->is_allocated ? map_array(array) : 0;
  if (!array->is_allocated && !(list.is_openacc && list.call == ENTER)) add(NULL, NULL, 99, TO);
  add_mapped(descriptor, descriptor->all, DESCRIPTOR_KIND);
  if (list.is_openacc && array->is_allocated && one_in(4)) {
    add_attach(descriptor, bias, ATTACH);
  } else {
    const bool may_repoint = !list.is_openacc && !list.is_deferred;
    add(descriptor, descriptor->all.at, bias, may_repoint && one_in(2) ? ALWAYS_POINTER : POINTER);
  }
}

static void map_zero_length(Array* array) {
  Piece* piece = &array->data;
  const Range range = section_of(piece);
  // Only what is present before the list gets a reference.
  if (is_in_list(piece) || (list.is_openacc && list.call == ENTER)) return;
  add(is_present(piece) ? piece : NULL, range.at, 0, ZERO_LENGTH);
  if (list.is_openacc || !is_structured() || one_in(2)) return;
  add_pointer(&array->pointer, (size_t)(range.at - piece->all.at),
              dares() ? POINTER : POINTER_TO_ZERO_LENGTH);
}

static void map_if_present(Array* array) {
  Piece* piece = &array->data;
  if (is_in_list(piece)) return;
  const Range range = section_of(piece);
  const size_t bias = (size_t)(range.at - piece->all.at);
  add(is_present(piece) ? piece : NULL, range.at, range.size, NO_CREATE);
  if (one_in(2)) return;
  if (is_present(piece)) {
    add_pointer(&array->pointer, bias, POINTER);
  } else {
    add(NULL, array->pointer.all.at, bias, POINTER);
  }
}

static void map_record(Record* record) {
  Piece* whole = &record->whole;
  const int present = present_members(record);
  const bool was_there = !is_in_list(whole);
  if (present == 0 && one_in(2)) {
    const int kind = map_kind(is_present(whole), is_present(whole) && was_there);
    add_mapped(whole, whole->all, sparing_pointers(kind));
    return;
  }
  if (present != 0 && is_structured() && !list.is_openacc && one_in(6)) {
    add(whole, whole->all.at, whole->all.size, IMPLICIT | TO);
    return;
  }
  const size_t head = list.count;
  add(NULL, whole->all.at, 0, STRUCTURE);
  for (int i = 0; i < MEMBERS; i++) {
    Piece* member = &record->members[i];
    const bool is_there = holder_of(member) != NULL;
    if (one_in(2) || (present != 0 && !is_there && !dares())) continue;
    const Range range = is_there && i == 2 ? (Range){member->all.at + WORD, WORD} : member->all;
    add_mapped(member, range, sparing_pointers(map_kind(is_there, is_there && was_there)));
    list.sizes[head]++;
  }
  if (list.sizes[head] == 0) list.count = head;
}

static void map_pointer_member(Record* record) {
  const int i = PICK(1, 3);
  Piece* pointer = &record->members[i];
  Array* target = record->targets[i];
  const bool has_holder = holder_of(pointer) != NULL;
  if (!may_lead_group(target) || (list.is_openacc && !has_holder && !dares())) return;
  // The kernel's argument for an attachment that is skipped comes from uninitialised memory.
  if (!list.is_openacc && !has_holder && list.call == KERNEL) return;
  if (!list.is_openacc && is_structured() && one_in(4) && !is_in_list(&target->data)) {
    const size_t bias = (size_t)(section_of(&target->data).at - target->data.all.at);
    add_attach(pointer, bias, dares() ? ATTACH : ATTACH_ZERO_LENGTH);
  } else if ((has_holder || dares()) && (is_structured() || list.is_openacc) && one_in(5)) {
    add(NULL, pointer->all.at, map_array(target), ALWAYS_POINTER);
  } else {
    add_attach(pointer, map_array(target), ATTACH);
  }
}

// OpenACC's dynamic counts would corrupt the shared count of OpenMP's members.
static Record* any_record(void) {
  return records +
         (uses_openmp && uses_openacc ? 2 * below(RECORDS / 2) + list.is_openacc : below(RECORDS));
}

static void add_to_map(void) {
  Array* array = arrays + below(ARRAYS);
  const size_t choice = below(is_structured() ? 16 : 12);
  if (choice < 4) {
    map_array(array);
  } else if (choice == 4) {
    map_with_pointer(array);
  } else if (choice == 5) {
    map_with_descriptor(array);
  } else if (choice == 6) {
    map_zero_length(array);
  } else if (choice < 9) {
    map_record(any_record());
  } else if (choice < 11) {
    map_pointer_member(any_record());
  } else if (choice == 11) {
    if (is_structured() || !list.is_openacc) add_mapped(&empty, empty.all, PICK(ALLOC, TO));
  } else if (list.is_openacc) {
    if (choice == 12) add(NULL, (void*)blocks, WORD, DEVICE_POINTER);
    if (choice > 12) map_if_present(array);
  } else if (choice == 12) {
    add(NULL, linked, sizeof linked, PICK(TO, FROM, TOFROM));
  } else if (list.call == KERNEL) {
    if (choice == 13) add(NULL, (void*)(uintptr_t)below(1000), 0, BY_VALUE);
    if (choice > 13) add(NULL, scratch, PICK(1, 12, 100, 4096, 32768, 32769), FIRSTPRIVATE);
  } else if (is_present(&array->data) || dares()) {
    add(NULL, section_of(&array->data).at, 0, USE_DEVICE);
  }
}

// `host_data`. Just past the end of an entry is as good as inside it.
static void add_use_device(void) {
  Piece* piece = &arrays[below(ARRAYS)].data;
  const Range range = section_of(piece);
  if (is_present(piece)) {
    add(NULL, range.at + (one_in(4) ? range.size : 0), 0, PICK(USE_DEVICE, USE_DEVICE_IF_PRESENT));
  } else {
    add(NULL, range.at, 0, dares() ? USE_DEVICE : USE_DEVICE_IF_PRESENT);
  }
}

// An open region must find its entries at its end.
static void leave(Piece* piece, Range range, bool holds_pointers) {
  const State* counts = state(piece->owner);
  const bool is_shared = counts->holds != 0 || counts->is_entered_by_openacc || piece == &empty;
  if (counts->pins != 0 || (!list.is_openacc && is_shared && counts->enters == 0)) return;
  int kind = list.is_openacc ? PICK(FROM, FROM, RELEASE, RELEASE, DELETE, FORCE | FROM)
                             : PICK(FROM, FROM, RELEASE, ALWAYS | FROM, is_shared ? FROM : DELETE);
  if (holds_pointers) kind = sparing_pointers(kind);
  if (!list.is_openacc && range.size != 0 && one_in(10)) {
    // Absent data could have the same address as the end of an entry.
    if (holder_of(piece) == NULL) return;
    kind = kind == DELETE ? DELETE_ZERO_LENGTH : ZERO_LENGTH;
    range.size = 0;
  }
  add(piece, range.at, range.size, kind);
}

static void add_detach(Piece* pointer) {
  Piece* holder = holder_of(pointer);
  for (size_t i = 0; i < list.count; i++) {
    if (list.pointers[i] == pointer) return;
  }
  if (pointer->attached[list.device] != 0 || (holder == NULL && !list.is_openacc)) {
    const bool forces = list.is_openacc && pointer->region_attached[list.device] == 0 && one_in(3);
    add_attach(pointer, 0, forces ? FORCE_DETACH : DETACH);
  } else if (pointer->region_attached[list.device] == 0) {
    const bool forces = list.is_openacc && holder != NULL && state(holder)->was_attached;
    if (forces || dares()) add_attach(pointer, 0, forces ? FORCE_DETACH : DETACH);
  }
}

static void add_to_exit(void) {
  Array* array = arrays + below(ARRAYS);
  Record* record = any_record();
  Piece* member = &record->members[below(MEMBERS)];
  const size_t choice = below(12);
  if (choice < 5) {
    Piece* piece = &array->data;
    leave(piece, list.is_openacc && dares() ? piece->all : section_of(piece), false);
  } else if (choice < 7) {
    Piece* piece = choice == 5 ? &array->pointer : &array->descriptor;
    if (list.is_openacc && state(piece)->pins == 0 && one_in(2)) {
      add(piece, piece->all.at, choice == 5 ? 0 : DESCRIPTOR,
          choice == 5 ? POINTER : DESCRIPTOR_KIND);
    } else {
      leave(piece, piece->all, true);
    }
  } else if (choice < 9) {
    Piece* piece = is_present(&record->whole) && one_in(2) ? &record->whole : member;
    leave(piece, piece->all, true);
  } else if (choice < 11) {
    add_detach(list.is_openacc && one_in(4) ? &array->descriptor : &record->members[PICK(1, 3)]);
  } else if (!list.is_openacc) {
    leave(&empty, empty.all, false);
  }
}

static void add_to_update(void) {
  Record* record = any_record();
  const int i = PICK(1, 3);
  const bool is_record = one_in(3);
  Piece* piece = &(one_in(3) ? record->targets[i] : arrays + below(ARRAYS))->data;
  Range range = section_of(piece);
  if (is_record) {
    piece =
        is_present(&record->whole) && one_in(2) ? &record->whole : &record->members[below(MEMBERS)];
    range = piece->all;
  }
  int kind = is_record && list.async != SYNC ? TO : PICK(TO, FROM);
  // Forced, a range that is only partly present would be copied out of bounds.
  if (list.is_openacc && (holder_of(piece) != NULL ? one_in(2) : dares())) {
    kind |= FORCE;
  } else if (!is_record && (list.is_openacc ? one_in(5) : dares())) {
    range = piece->all;
  } else if (one_in(20)) {
    range.size = 0;
  }
  add(NULL, range.at, range.size, kind);
  if (list.is_openacc && !is_record && holder_of(&record->members[i]) != NULL && one_in(3))
    add(NULL, record->members[i].all.at, 0, ALWAYS_POINTER);
}

static int kind_at(const List* items, size_t i) { return items->kinds[i] & 0xff; }

// If the end of an OpenMP region frees another construct's block, later items read freed memory.
static bool is_named_again(const List* items, size_t i) {
  for (size_t j = i + 1; j < items->count; j++) {
    if (items->pieces[j] != NULL && items->pieces[j]->owner == items->pieces[i]->owner) return true;
  }
  return false;
}

// `step` is -1 at the end of a region.
static void count_references(const List* items, int step) {
  for (size_t i = 0; i < items->count && !items->is_on_host; i++) {
    Piece *piece = items->pieces[i], *pointer = items->pointers[i];
    if (piece == NULL) continue;
    State* counts = state(piece->owner);
    if (pointer != NULL) {
      int* attached = &pointer->attached[items->device];
      state(piece)->was_attached = true;
      if (items->call == REGION) counts->pins += step;
      if (items->call == REGION) pointer->region_attached[items->device] += step;
      if (items->call == ENTER) ++*attached;
      if (items->call == EXIT) *attached = kind_at(items, i) == DETACH ? *attached - 1 : 0;
    } else if (items->call == REGION) {
      counts->holds += step;
      if (!items->is_openacc && is_named_again(items, i)) counts->pins += step;
      if (step < 0 && state(piece)->made_by_region > depth) state(piece)->made_by_region = 0;
    } else if (items->is_openacc) {
      counts->is_entered_by_openacc |= items->call == ENTER;
    } else if (items->call != KERNEL && counts->counted_by != calls) {
      // An exit that finds nothing changes nothing.
      if (items->call == EXIT && holder_of(piece) == NULL) continue;
      counts->counted_by = calls;
      if (items->call == ENTER) counts->enters++;
      if (items->call == EXIT && counts->enters != 0) counts->enters--;
    }
  }
  for (size_t i = 0; i < items->count; i++) {
    if (items->pieces[i] != NULL) refresh(items->pieces[i]);
  }
}

static void do_nothing(void* arguments) { (void)arguments; }

#define ITEMS list.count, list.addresses, list.sizes, list.kinds

static void call_openmp(void) {
  static char token;
  void* dependences[] = {(void*)1, (void*)1, &token};
  void* launch_sizes[] = {NULL};
  int device = list.is_on_host ? PICK(HOST, DEVICES) : list.device;
  if (device == omp_get_default_device() && one_in(2)) device = -1;
  const unsigned flags = list.is_deferred || one_in(10) ? NOWAIT : 0;
  void** awaited = list.is_deferred || (flags == 0 && one_in(10)) ? dependences : NULL;
  if (awaited != NULL)
    GOMP_target_ext(device, do_nothing, 0, NULL, NULL, NULL, NOWAIT, awaited, launch_sizes);
  if (list.call == KERNEL) {
    GOMP_target_ext(device, do_nothing, ITEMS, flags, awaited, launch_sizes);
  } else if (list.call == REGION) {
    GOMP_target_data_ext(device, ITEMS);
  } else if (list.call == UPDATE) {
    GOMP_target_update_ext(device, ITEMS, flags, awaited);
  } else {
    GOMP_target_enter_exit_data(device, ITEMS, flags | (list.call == EXIT ? EXIT_DATA : 0),
                                awaited);
  }
#pragma omp taskwait
}

static int any_queue(void) { return (int)below(QUEUES + 1) - 1; }

// The routine that does what the list's one item asks for, if there is one.
static bool call_openacc_routine(void) {
  void* at = list.addresses[0];
  const size_t size = list.sizes[0];
  const int async = list.async;
#define ROUTINE(name, ...) \
  (async == SYNC ? (void)name(__VA_ARGS__) : name##_async(__VA_ARGS__, async)), true
  switch (list.call << 8 | kind_at(&list, 0)) {
    case ENTER << 8 | TO:
      return ROUTINE(acc_copyin, at, dares() ? 0 : size);
    case ENTER << 8 | ALLOC:
      return ROUTINE(acc_create, at, size);
    case EXIT << 8 | FROM:
      return ROUTINE(acc_copyout, at, size);
    case EXIT << 8 | FORCE | FROM:
      return ROUTINE(acc_copyout_finalize, at, size);
    case EXIT << 8 | RELEASE:
      return ROUTINE(acc_delete, at, size);
    case EXIT << 8 | DELETE:
      return ROUTINE(acc_delete_finalize, at, size);
    case EXIT << 8 | DETACH:
      return ROUTINE(acc_detach, at);
    case EXIT << 8 | FORCE_DETACH:
      return ROUTINE(acc_detach_finalize, at);
    case UPDATE << 8 | FORCE | TO:
      return ROUTINE(acc_update_device, at, size);
    case UPDATE << 8 | FORCE | FROM:
      return ROUTINE(acc_update_self, at, size);
    default:
      return false;
  }
}

static void call_openacc(void) {
  const int flags = list.is_on_host ? HOST : -1, async = list.async;
  const int waits = one_in(4) ? PICK(1, 2) : 0, first = (int)below(QUEUES), second = any_queue();
  if (list.count == 1 && !list.is_on_host && one_in(2) && call_openacc_routine()) return;
  if (list.call == KERNEL && waits == 0) {
    GOACC_parallel_keyed(flags, do_nothing, ITEMS, LAUNCH_ASYNC | 0xffff, async, 0);
  } else if (list.call == KERNEL) {
    GOACC_parallel_keyed(flags, do_nothing, ITEMS, LAUNCH_ASYNC | 0xffff, async, LAUNCH_WAIT | 1,
                         first, 0);
  } else if (list.call == REGION) {
    GOACC_data_start(flags, ITEMS);
  } else if (list.call == UPDATE) {
    GOACC_update(flags, ITEMS, async, waits, first, second);
  } else if (list.count == 1 && kind_at(&list, 0) <= FROM && async == SYNC && one_in(3)) {
    GOACC_declare(flags, ITEMS);
  } else {
    (list.call == ENTER ? GOACC_enter_data : GOACC_exit_data)(flags, ITEMS, async, waits, first,
                                                              second);
  }
}

static void directive(Call call) {
  list.call = call;
  list.is_on_host = one_in(30);
  list.is_deferred = !list.is_openacc && call != REGION && one_in(8);
  if (list.is_openacc && call != REGION && one_in(3)) list.async = any_queue();
  void (*add_some)(void) = call == EXIT ? add_to_exit : call == UPDATE ? add_to_update : add_to_map;
  if (call == REGION && list.is_openacc && one_in(5)) add_some = add_use_device;
  for (int left = PICK(1, 1, 1, 2, 2, 3, 4, 7); left != 0; left--) add_some();
  if (list.count == 0 && call == EXIT) return;
  restore_pointers();
  (list.is_openacc ? call_openacc : call_openmp)();
  if (call == REGION) regions[depth++] = list;
  count_references(&list, 1);
}

static void end_region(void) {
  list = regions[--depth];
  restore_pointers();
  (list.is_openacc ? GOACC_data_end : GOMP_target_end_data)();
  count_references(&list, -1);
}

static void change_association(void) {
  Array* array = arrays + 1 + below(ARRAYS - 1);
  Piece* piece = &array->data;
  State* known = state(piece);
  const Range range = section_of(piece);
  if (known->backing != NULL && known->holds == 0 && known->is_adopted == list.is_openacc) {
    if (list.is_openacc && dares()) acc_free(known->backing);
    if (list.is_openacc) acc_unmap_data(known->entry.at + dares());
    if (!list.is_openacc) assert(omp_target_disassociate_ptr(known->entry.at, list.device) == 0);
    list.is_openacc ? acc_free(known->backing) : omp_target_free(known->backing, list.device);
    *known = (State){0};
  } else if (!is_present(piece)) {
    void* block =
        list.is_openacc ? acc_malloc(range.size) : omp_target_alloc(range.size + WORD, list.device);
    *known = (State){.entry = range, .backing = block, .is_adopted = list.is_openacc};
    if (list.is_openacc) acc_map_data(range.at, block, range.size);
    if (!list.is_openacc) omp_target_associate_ptr(range.at, block, range.size, WORD, list.device);
  } else if (!list.is_openacc) {
    omp_target_associate_ptr(range.at, blocks[list.device], range.size, 0, list.device);
    if (known->backing == NULL) omp_target_disassociate_ptr(known->entry.at, list.device);
  } else if (known->backing == NULL && dares()) {
    one_in(2) ? acc_unmap_data(known->entry.at) : acc_map_data(range.at, blocks[list.device], 1);
  }
}

static void openmp_routine(void) {
  const int to = (int)below(DEVICES + 1), from = (int)below(DEVICES + 1);
  void* destination = to == DEVICES ? scratch : blocks[to];
  void* source = from == DEVICES ? scratch : blocks[from];
  const size_t volume[] = {1 + below(2), 1 + below(2)}, offsets[] = {below(2), 1};
  const size_t origin[] = {0, 0}, extents[] = {3, 4};
  switch (below(5)) {
    case 0:
      omp_target_memcpy(destination, source, below(16), BLOCK / 2, below(8), to, from);
      break;
    case 1:
      if (to != from)
        omp_target_memcpy_rect(destination, source, 4, 2, volume, offsets, origin, extents, extents,
                               to, from);
      break;
    case 2:
      omp_target_free(omp_target_alloc(below(3) * 100, to), to);
      break;
    case 3:
      omp_set_default_device(list.device);
      break;
    default:
      omp_target_is_present(one_in(5) ? NULL : part_of(arrays[below(ARRAYS)].data.all).at, to);
  }
}

static void attach_by_routine(void) {
  Record* record = any_record();
  const int i = PICK(1, 3);
  Piece *pointer = &record->members[i], *target = &record->targets[i]->data;
  const bool is_safe = holder_of(pointer) != NULL && state(target)->entry.at == target->all.at;
  if (!is_safe && !dares()) return;
  list.call = ENTER;
  add_attach(pointer, 0, ATTACH);
  restore_pointers();
  if (dares()) *(void**)pointer->all.at = NULL;
  if (one_in(2)) {
    acc_attach_async((void**)pointer->all.at, one_in(2) ? SYNC : any_queue());
  } else {
    GOACC_enter_data(-1, ITEMS, SYNC, 0);
  }
  count_references(&list, 1);
}

static void openacc_routine(void) {
  Piece* piece = &arrays[below(ARRAYS)].data;
  const Range range = section_of(piece);
  char* there = NULL;
  switch (below(9)) {
    case 0:
      acc_is_present(one_in(2) ? range.at : piece->all.at, one_in(8) ? 0 : range.size);
      break;
    case 1:
      acc_hostptr(one_in(4) ? blocks[list.device] : acc_deviceptr(range.at));
      break;
    case 2:
      there = acc_deviceptr(range.at);
      if (there != NULL) acc_memcpy_to_device_async(there, scratch, range.size, PICK(SYNC, 1));
      break;
    case 3:
      acc_memcpy_from_device(scratch, (char*)blocks[list.device] + WORD, below(16));
      break;
    case 4:
      one_in(2) ? acc_wait(any_queue()) : acc_wait_all();
      break;
    case 5:
      one_in(2) ? acc_wait_async(any_queue(), any_queue()) : GOACC_wait(any_queue(), 0);
      break;
    case 6:
      one_in(2) ? acc_async_test(any_queue()) : acc_async_test_all();
      acc_free(acc_malloc(below(2) * 100));
      break;
    default:
      attach_by_routine();
  }
}

static void step(void) {
  calls++;
  const bool is_openacc = uses_openacc && (!uses_openmp || one_in(2));
  // libgomp forgets a thread's regions when it changes device.
  if (is_openacc && depth == 0 && one_in(8)) {
    openacc_device = one_in(3);
    acc_set_device_num(openacc_device, acc_device_nvidia);
  }
  list = (List){
      .is_openacc = is_openacc, .device = is_openacc ? openacc_device : one_in(4), .async = SYNC};
  if (one_in(20)) records[below(RECORDS)].targets[PICK(1, 3)] = arrays + below(ARRAYS);
  const size_t choice = below(24);
  if (choice < 3) {
    if (depth != 0) end_region();
  } else if (choice < 5) {
    if (depth != MOST_DEPTH) directive(REGION);
  } else if (choice < 20) {
    directive(PICK(KERNEL, KERNEL, ENTER, ENTER, EXIT, EXIT, EXIT, EXIT, EXIT, UPDATE));
  } else if (choice == 20) {
    change_association();
  } else {
    (is_openacc ? openacc_routine : openmp_routine)();
  }
}

int main(int argc, char** argv) {
  assert(argc >= 4 && omp_get_num_devices() == DEVICES);
  uses_openmp = strcmp(argv[1], "openacc") != 0;
  uses_openacc = strcmp(argv[1], "openmp") != 0;
  random_state = strtoull(argv[2], NULL, 10) * 0x9e3779b97f4a7c15U;
  lay_out();
  // OpenACC cannot start by itself on a device that OpenMP has started.
  if (uses_openacc) acc_set_device_num(0, acc_device_nvidia);
  for (int i = 0; i < DEVICES; i++) blocks[i] = omp_target_alloc(BLOCK, i);
  for (long left = strtol(argv[3], NULL, 10); left > 0; left--) step();
  for (carelessness = argc > 4 ? 5 : 0; carelessness != 0; carelessness += one_in(20)) step();
  while (depth != 0) end_region();
  for (int i = 0; i < DEVICES && uses_openacc; i++) {
    acc_set_device_num(i, acc_device_nvidia);
    acc_wait_all();
  }
  puts("finished");
  return 0;
}
