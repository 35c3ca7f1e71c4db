// A correct program that does what a watcher of its memory could get wrong.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 1 << 14, BYTES = N * sizeof(int), THREADS = 4 };

static void require(int condition, const char* what) {
  printf("%s: %s\n", what, condition ? "right" : "WRONG");
}

static int* pages(int protection) {
  return mmap(NULL, BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static long doubled_sum(int* values, int count) {
  for (int i = 0; i < count; i++) values[i] = i;
#pragma omp target map(tofrom : values[0 : count])
  for (int i = 0; i < count; i++) values[i] *= 2;
  long sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  return sum - (long)count * (count - 1);
}

static void odd_host_memory(void) {
  int *forbidden = pages(PROT_NONE), *constant = pages(PROT_READ);
  int sum = -1;
#pragma omp target map(alloc : forbidden[0 : N]) map(to : constant[0 : N]) map(from : sum)
  {
    for (int i = 0; i < N; i++) forbidden[i] = constant[i] + 1;
    sum = 0;
    for (int i = 0; i < N; i++) sum += forbidden[i];
  }
  require(sum == N, "inaccessible and read-only memory");
  munmap(forbidden, BYTES);
  munmap(constant, BYTES);

  int* arena = malloc(BYTES);
  require(doubled_sum(arena, 100) == 0 && doubled_sum(arena + 100, 900) == 0 &&
              doubled_sum(arena + 50, 500) == 0,
          "an allocator of its own");
  free(arena);
}

// The host sets its scratch array to what it held, and never reads what the device dropped.
static void scratch(void) {
  int* work = malloc(BYTES);
  int sum = 0;
  for (int round = 0; round < 3; round++) {
    memset(work, 0, BYTES);
#pragma omp target map(to : work[0 : N]) map(tofrom : sum)
    for (int i = 0; i < N; i++) sum += ++work[i];
  }
  free(work);
  int* reused = calloc(N, sizeof(int));
  require(sum == 3 * N && reused[0] == 0, "scratch");
  free(reused);
}

#pragma omp declare target
int host_counter;
#pragma omp end declare target

static void kept_on_the_device(void) {
  int* block = NULL;
  int held = 0;
#pragma omp target map(from : block)
  {
    block = malloc(sizeof *block);
    *block = 5;
  }
  host_counter = 1;
#ifdef __clang__  // GCC 12 would pass null.
#pragma omp target map(from : held)
#else
#pragma omp target map(from : held) map(to : block)
#endif
  {
    held = *block;
    free(block);
  }
#pragma omp target update to(host_counter)
  require(held == 5, "a kernel's own memory");
}

static void* map_and_free(void* wrong) {
  for (int round = 1; round <= 40; round++) {
    int* values = malloc(sizeof(int) * 50 * round);
    *(long*)wrong += doubled_sum(values, 50 * round);
    free(values);
  }
  return NULL;
}

static int child_succeeds(void) {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    free(malloc(100));
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

static void threads_and_forks(void) {
  pthread_t threads[THREADS];
  long wrong[THREADS] = {0};
  int children = 0;
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, map_and_free, &wrong[i]);
#ifndef __SANITIZE_ADDRESS__  // Its own allocator can hang in such a child.
  for (int i = 0; i < 8; i++) children += !child_succeeds();
#endif
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  require(wrong[0] + wrong[1] + wrong[2] + wrong[3] + children == 0, "threads and forks");
}

#ifdef _OPENACC
static sigjmp_buf recovery;
static void recover(int signal) { siglongjmp(recovery, 1); }

static int catches_own_fault(void) {
  volatile int* forbidden = pages(PROT_NONE);
  if (sigsetjmp(recovery, 1) != 0) return 1;
  return *forbidden & 0;
}

static int passes_through_a_pipe(int* place) {
  int ends[2];
  const int sent = 77;
  const int is_right = pipe(ends) == 0 && write(ends[1], &sent, sizeof sent) == sizeof sent &&
                       read(ends[0], place, sizeof sent) == sizeof sent && *place == sent;
  close(ends[0]);
  close(ends[1]);
  return is_right;
}

static void fill_later(int* values, int count) {
  memset(values, 0, sizeof(int) * count);
#pragma acc parallel loop copyout(values[0 : count]) async(1)
  for (int i = 0; i < count; i++) values[i] = i + 1;
}

static void while_in_flight(void) {
  int* all = malloc(BYTES);
  signal(SIGSEGV, recover);
  fill_later(all + 1, N - 2);
  require(passes_through_a_pipe(all) && passes_through_a_pipe(all + N - 1), "its neighbours");
  require(catches_own_fault(), "a handler from before");
#pragma acc wait(1)
  signal(SIGSEGV, SIG_DFL);
  fill_later(all + 1, N - 2);
  signal(SIGSEGV, recover);
  require(catches_own_fault(), "a handler from meanwhile");
#pragma acc wait(1) async(2)
#pragma acc wait(2)
  require(all[N / 2] == N / 2 && passes_through_a_pipe(all + N / 2),
          "a wait through another queue");
  require(signal(SIGSEGV, SIG_DFL) == recover, "the handler afterwards");
  free(all);
}
#endif

int main(void) {
#ifdef _OPENACC  // libgomp refuses OpenACC on a device that OpenMP has started.
  while_in_flight();
#endif
  odd_host_memory();
  scratch();
#ifndef __SANITIZE_ADDRESS__
  kept_on_the_device();
#endif
  threads_and_forks();
}
