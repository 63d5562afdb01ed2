// OpenMP for one thread. A region or a task runs at once, where it is met, and a loop is given out in one piece.
#pragma once
#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// A program may have stubs of its own for builds without OpenMP.
#define WEAK __attribute__((weak))

// What OpenMP keeps for each task. A new task or region starts with a copy.
struct task {
  int level, is_final, dynamic, max_active_levels, default_device, schedule, chunk;
  // The iterations or the sections that the current construct has yet to give out.
  uint64_t start, end, step;
  bool has_work;
  // Room that GCC has asked for, for the current construct.
  void *scratch;
};

extern struct task omp_task_;

// Each `enter` gives what the matching `leave` takes.
static inline struct task enter_task(bool is_final) {
  struct task outer = omp_task_;
  omp_task_.is_final |= is_final;
  omp_task_.has_work = false, omp_task_.scratch = NULL;
  return outer;
}

static inline struct task enter_region(void) {
  struct task outer = enter_task(false);
  omp_task_.level++, omp_task_.is_final = false;
  return outer;
}

static inline void leave(struct task outer) {
  free(omp_task_.scratch);
  omp_task_ = outer;
}

// A taskloop has tasks of at least `grain` iterations, or else `tasks` tasks, or else one.
static inline uint64_t count_tasks(uint64_t iterations, uint64_t grain, uint64_t tasks) {
  return grain > 0 ? iterations / grain ?: 1 : tasks > iterations ? iterations : tasks ?: 1;
}

__attribute__((noreturn)) void omp_fail_(const char *message);
// Zeros. It ends the job if there is no room.
void *omp_allocate_(size_t alignment, size_t bytes);
