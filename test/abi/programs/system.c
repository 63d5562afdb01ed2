// What a C program gets from its surroundings, and its mistakes. The first argument picks one.
#include <errno.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

__attribute__((noinline)) static int descend(volatile char *above) {
  volatile char frame[100000];
  frame[0] = *above;
  return descend(frame) + frame[0];
}

static void copy_file(const char *from, const char *to) {
  char text[32] = "";
  FILE *in = fopen(from, "r"), *out = fopen(to, "w");
  fseek(in, -4, SEEK_END);
  long at = ftell(in);
  fread(text, 1, sizeof text, in);
  fprintf(out, "%ld %s", at, text);
  fclose(in);
  fclose(out);
  fputs("!", out = fopen(to, "a"));
  fclose(out);
  int removed = remove(from);
  printf("%d %s\n", removed, fopen(from, "r") == NULL ? strerror(errno) : "still there");
}

int main(int argc, char **argv, char **envp) {
  shmem_init();
  int me = shmem_my_pe();
  long *block = shmem_calloc(4, sizeof *block);
  if (IS("surroundings")) {
    char line[32] = "no input\n";
    fgets(line, sizeof line, stdin);
    double start = seconds(CLOCK_MONOTONIC);
    usleep(20000);
    int clocks = seconds(CLOCK_MONOTONIC) - start >= 0.019 && seconds(CLOCK_REALTIME) > 1.6e9;
    while (strncmp(*envp, "GREETING=", 9) != 0) envp++;
    printf("%d %s %s %.1Lf %d %s", me, argv[2], *envp + 9, 1.5L, clocks, line);
  }
  if (IS("malloc")) {
    int mebibytes = 0;
    for (char *volatile taken; (taken = malloc(1 << 20)) != NULL; mebibytes++) taken[(1 << 20) - 1] = 1;
    printf("%d %d %ld\n", mebibytes > 3900 && mebibytes < 4096, errno == ENOMEM, block[0]);
  }
  if (me == 1) {
    if (IS("files")) copy_file(argv[2], argv[3]);
    if (IS("exit")) return 7;
    if (IS("global_exit")) printf("unfinished"), shmem_global_exit(0);
    if (IS("overrun")) shmem_long_put(block + 1, block, 4, 0);
    if (IS("pe")) shmem_long_p(block, 1, 2);
    if (IS("context")) shmem_ctx_long_p((shmem_ctx_t)block, block, 1, 0);
    if (IS("deadlock")) shmem_long_wait_until(block, SHMEM_CMP_EQ, 1);
    if (IS("stack")) return descend(argv[1]);
    if (IS("null")) shmem_long_p((long *)400, 1, 0);
  }
  if (IS("full")) block = shmem_malloc(7u << 29), shmem_long_atomic_inc(block + 1000000, 0);
  shmem_finalize();
}
