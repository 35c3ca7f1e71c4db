// `wait` clauses with many queues, on each kind of directive.
#include <assert.h>

enum { QUEUES = 20 };

#define ALL 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19

static int cells[QUEUES];

static void count_on_each_queue(void) {
  for (int i = 0; i < QUEUES; i++) {
#pragma acc serial async(i) present(cells)
    cells[i]++;
  }
}

int main(void) {
  int sum = 0;
#pragma acc enter data copyin(cells)
  count_on_each_queue();
#pragma acc parallel num_gangs(1) wait(ALL) async(QUEUES) copy(sum) present(cells)
  for (int i = 0; i < QUEUES; i++) sum += cells[i];
#pragma acc wait(QUEUES)
  assert(sum == QUEUES);
  count_on_each_queue();
#pragma acc update self(cells) wait(ALL)
  assert(cells[0] == 2 && cells[QUEUES - 1] == 2);
  count_on_each_queue();
#pragma acc wait(ALL) async(QUEUES)
#pragma acc update self(cells) wait(QUEUES)
  assert(cells[0] == 3 && cells[QUEUES - 1] == 3);
  count_on_each_queue();
#pragma acc exit data copyout(cells) wait(ALL)
  assert(cells[0] == 4 && cells[QUEUES - 1] == 4);
}
