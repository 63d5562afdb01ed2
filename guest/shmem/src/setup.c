// Starting, ending and asking. The runtime has joined the images before main runs.
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void shmem_fail_(const char *format, ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fflush(NULL);
  coarray_abort(message, strlen(message));
}

// Calls of shmem_init that no shmem_finalize has matched yet.
static int depth;

// Tells the race checker to count only the order that OpenSHMEM promises.
__asm__(".section .custom_section.coarray.openshmem,\"\",@\n.ascii \"1.6\"");

// The race checker finds the variable's address in a section.
__attribute__((used, retain)) volatile struct routine shmem_routine_;
__asm__(".section .custom_section.coarray.routine,\"\",@\n.int32 shmem_routine_");

void shmem_init(void) {
  static bool has_scope;
  if (depth++ > 0) return;
  // This frees the blocks of the last series of calls. Until now the program could still read them.
  if (has_scope) coarray_end_team(NULL);
  has_scope = true;
  // It also syncs: what a program stored before this call must not overwrite what another PE puts after it.
  coarray_change_team(COARRAY_INITIAL_TEAM, NULL);
}

void shmem_query_initialized(int *initialized) { *initialized = depth > 0; }

static int thread_level = SHMEM_THREAD_SINGLE;

// A PE cannot start a thread, so every level holds.
int shmem_init_thread(int requested, int *provided) {
  shmem_init();
  *provided = thread_level = requested;
  return 0;
}

void shmem_query_thread(int *provided) { *provided = thread_level; }

void shmem_finalize(void) {
  static bool ended;
  // A call too many does nothing, unless the program has left out shmem_init altogether.
  if (depth > 0 || !ended) shmem_barrier_all();
  if (depth > 0) depth--;
  ended = true;
}

bool shmem_exiting_;

// The C library's: it calls what atexit was given, and C++'s destructors.
void __funcs_on_exit(void);

static void clean_up(void) {
  shmem_exiting_ = true;
  __funcs_on_exit();
  fflush(NULL);
}

void shmem_global_exit(int status) { coarray_exit_all(status, clean_up); }

int shmem_my_pe(void) { return shmem_team_my_pe(SHMEM_TEAM_WORLD); }
int shmem_n_pes(void) { return shmem_team_n_pes(SHMEM_TEAM_WORLD); }
int shmem_pe_accessible(int pe) { return pe >= 0 && pe < shmem_n_pes(); }

void shmem_info_get_version(int *major, int *minor) {
  *major = SHMEM_MAJOR_VERSION;
  *minor = SHMEM_MINOR_VERSION;
}

void shmem_info_get_name(char *name) { strcpy(name, SHMEM_VENDOR_STRING); }
void shmem_pcontrol(int level, ...) {}

double shmemx_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Names outside the library's prefix are weak, since a program may have its own.
__attribute__((weak)) void start_pes(int npes) { shmem_init(); }
__attribute__((weak)) int _my_pe(void) { return shmem_my_pe(); }
__attribute__((weak)) int _num_pes(void) { return shmem_n_pes(); }
