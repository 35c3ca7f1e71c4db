// directive_loop CELL LIVE CALLS [SPREAD]: nothing but one-item directives, in random order, with
// about LIVE entries in the table. Prints the seconds from the first directive to the last.
//
// Built with ROUTINES defined, it calls OpenACC's routines instead, for the first three cells.
//
// Each step enters a random slot that is not held and exits a random one that is; or, with PAIRED
// in the environment, the one that it has just entered.
//   hit     every slot is present, so only counts change
//   create  every enter allocates and uploads, and every exit downloads and frees; the LIVE held
//           slots are drawn from SPREAD times as many
//   attach  like create, for the target of a pointer in a present structure
//   update  `update to` of a random slot
//   kernel  a kernel that maps a random slot, which is present
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef ROUTINES
#include <openacc.h>
#endif

enum { slot_doubles = 8 };
struct holder {
  double* data;
  long length;
};
enum cell { hit, create, attach, update, kernel, cell_count };

static double* storage;
static struct holder* holders;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (1e-9 * (double)now.tv_nsec);
}

static size_t random_below(size_t limit) {
  static uint64_t state = 0x9e3779b97f4a7c15;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state % limit;
}

static void swap(uint32_t* a, uint32_t* b) {
  const uint32_t first = *a;
  *a = *b;
  *b = first;
}

#ifdef ROUTINES
// Every pointer's target is present throughout, so a call only attaches or detaches.
static void hold(struct holder* holder) {
  acc_copyin(holder, sizeof *holder);
  acc_copyin(holder->data, slot_doubles * sizeof *holder->data);
}

static void enter(enum cell cell, size_t slot) {
  if (cell == attach) {
    acc_attach((void**)&holders[slot].data);
  } else {
    acc_copyin(storage + (slot * slot_doubles), slot_doubles * sizeof *storage);
  }
}

static void leave(enum cell cell, size_t slot) {
  if (cell == attach) {
    acc_detach((void**)&holders[slot].data);
  } else {
    acc_copyout(storage + (slot * slot_doubles), slot_doubles * sizeof *storage);
  }
}
#else
static void hold(struct holder* holder) {
#pragma omp target enter data map(to : holder[0 : 1])
}

static void enter(enum cell cell, size_t slot) {
  double* data = storage + (slot * slot_doubles);
  struct holder* holder = holders + slot;
  if (cell == attach) {
#pragma omp target enter data map(to : holder->data[0 : slot_doubles])
  } else if (cell == update) {
#pragma omp target update to(data[0 : slot_doubles])
  } else if (cell == kernel) {
#pragma omp target map(tofrom : data[0 : slot_doubles])
    data[0] += 1;
  } else {
#pragma omp target enter data map(to : data[0 : slot_doubles])
  }
}

static void leave(enum cell cell, size_t slot) {
  double* data = storage + (slot * slot_doubles);
  struct holder* holder = holders + slot;
  if (cell == attach) {
#pragma omp target exit data map(release : holder->data[0 : slot_doubles])
  } else if (cell == update || cell == kernel) {
    enter(cell, slot);
  } else {
#pragma omp target exit data map(from : data[0 : slot_doubles])
  }
}

#endif

int main(int argc, char** argv) {
  const char* const names[cell_count] = {"hit", "create", "attach", "update", "kernel"};
  enum cell cell = hit;
  while (argc > 3 && cell < cell_count && strcmp(argv[1], names[cell]) != 0) ++cell;
  if (argc < 4 || cell == cell_count) {
    fputs("usage: directive_loop hit|create|attach|update|kernel LIVE CALLS [SPREAD]\n", stderr);
    return 2;
  }
  const size_t live = strtoul(argv[2], NULL, 10);
  const size_t steps = strtoul(argv[3], NULL, 10) / 2;
  const size_t spread = argc > 4 ? strtoul(argv[4], NULL, 10) : 2;
  const int is_paired = getenv("PAIRED") != NULL;
  size_t slots = live;
  if (cell == create) slots = spread * live;
#ifdef ROUTINES
  if (cell == attach) slots = live / 2;
#else
  if (cell == attach) slots = 2 * live / 3;
#endif
  const size_t held = cell == create ? live : slots / 2;

  storage = malloc(slots * slot_doubles * sizeof *storage);
  holders = malloc(slots * sizeof *holders);
  uint32_t* first_order = malloc(slots * sizeof *first_order);
  uint32_t* order = malloc(slots * sizeof *order);
  uint32_t* plan = malloc(2 * steps * sizeof *plan);
  memset(storage, 1, slots * slot_doubles * sizeof *storage);
  for (size_t i = 0; i < slots; ++i) {
    holders[i] = (struct holder){storage + (i * slot_doubles), slot_doubles};
    order[i] = (uint32_t)i;
    swap(&order[i], &order[random_below(i + 1)]);
  }
  memcpy(first_order, order, slots * sizeof *order);
  for (size_t step = 0; step < steps; ++step) {
    uint32_t* entering = &order[held + random_below(slots - held)];
    uint32_t* leaving = &order[random_below(held)];
    plan[2 * step] = *entering;
    plan[(2 * step) + 1] = is_paired ? *entering : *leaving;
    if (!is_paired) swap(entering, leaving);
  }

  const double start = seconds();
  for (size_t i = 0; i < slots && cell != create; ++i) {
    struct holder* holder = holders + first_order[i];
    if (cell == attach) {
      hold(holder);
    } else {
      enter(create, first_order[i]);
    }
  }
  for (size_t i = 0; i < held; ++i) enter(cell, first_order[i]);
  for (size_t step = 0; step < steps; ++step) {
    enter(cell, plan[2 * step]);
    leave(cell, plan[(2 * step) + 1]);
  }
  printf("%.4f\n", seconds() - start);
  return 0;
}
