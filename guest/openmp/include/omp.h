/* OpenMP's library routines, for a team that always has one thread. */
#ifndef COARRAY_OMP_H
#define COARRAY_OMP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { int held; } omp_lock_t;
typedef struct { int depth; } omp_nest_lock_t;

typedef enum omp_sched_t {
  omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto, omp_sched_monotonic = INT32_MIN
} omp_sched_t;

typedef enum omp_proc_bind_t {
  omp_proc_bind_false, omp_proc_bind_true, omp_proc_bind_primary, omp_proc_bind_master = omp_proc_bind_primary,
  omp_proc_bind_close, omp_proc_bind_spread
} omp_proc_bind_t;

typedef enum omp_sync_hint_t {
  omp_sync_hint_none, omp_sync_hint_uncontended, omp_sync_hint_contended, omp_sync_hint_nonspeculative = 4,
  omp_sync_hint_speculative = 8, omp_lock_hint_none = 0, omp_lock_hint_uncontended, omp_lock_hint_contended,
  omp_lock_hint_nonspeculative = 4, omp_lock_hint_speculative = 8
} omp_sync_hint_t, omp_lock_hint_t;

typedef enum omp_pause_resource_t { omp_pause_soft = 1, omp_pause_hard } omp_pause_resource_t;

typedef enum omp_allocator_handle_t {
  omp_null_allocator, omp_default_mem_alloc, omp_large_cap_mem_alloc, omp_const_mem_alloc, omp_high_bw_mem_alloc,
  omp_low_lat_mem_alloc, omp_cgroup_mem_alloc, omp_pteam_mem_alloc, omp_thread_mem_alloc
} omp_allocator_handle_t;

/* The routines whose answer never changes: their types, names and answers. */
#define OMP_CONSTANTS_(X) \
  X(int, get_num_threads, 1) X(int, get_max_threads, 1) X(int, get_thread_limit, 1) X(int, get_thread_num, 0) \
  X(int, get_num_procs, 1) X(int, in_parallel, 0) X(int, get_active_level, 0) X(int, get_nested, 0) \
  X(int, get_supported_active_levels, 1) X(int, get_cancellation, 0) X(int, get_max_task_priority, 0) \
  X(omp_proc_bind_t, get_proc_bind, omp_proc_bind_false) X(int, get_num_places, 0) X(int, get_place_num, -1) \
  X(int, get_partition_num_places, 0) X(int, get_num_devices, 0) X(int, get_initial_device, 0) \
  X(int, get_device_num, 0) X(int, is_initial_device, 1) X(int, get_num_teams, 1) X(int, get_team_num, 0) \
  X(int, get_max_teams, 1) X(int, get_teams_thread_limit, 1) X(double, get_wtick, 1e-6)
#define OMP_DECLARE_(type, name, answer) type omp_##name(void);
OMP_CONSTANTS_(OMP_DECLARE_)

double omp_get_wtime(void);
int omp_get_level(void);
int omp_get_ancestor_thread_num(int level);
int omp_get_team_size(int level);
int omp_in_final(void);
int omp_get_place_num_procs(int place);
void omp_get_place_proc_ids(int place, int *ids);
void omp_get_partition_place_nums(int *places);
int omp_pause_resource(omp_pause_resource_t kind, int device);
int omp_pause_resource_all(omp_pause_resource_t kind);

void omp_set_num_threads(int count);
void omp_set_nested(int nested);
void omp_set_num_teams(int count);
void omp_set_teams_thread_limit(int count);
void omp_set_dynamic(int dynamic);
int omp_get_dynamic(void);
void omp_set_max_active_levels(int levels);
int omp_get_max_active_levels(void);
void omp_set_default_device(int device);
int omp_get_default_device(void);
void omp_set_schedule(omp_sched_t kind, int chunk);
void omp_get_schedule(omp_sched_t *kind, int *chunk);

void omp_init_lock(omp_lock_t *lock);
void omp_init_lock_with_hint(omp_lock_t *lock, omp_sync_hint_t hint);
void omp_destroy_lock(omp_lock_t *lock);
void omp_set_lock(omp_lock_t *lock);
void omp_unset_lock(omp_lock_t *lock);
int omp_test_lock(omp_lock_t *lock);
void omp_init_nest_lock(omp_nest_lock_t *lock);
void omp_init_nest_lock_with_hint(omp_nest_lock_t *lock, omp_sync_hint_t hint);
void omp_destroy_nest_lock(omp_nest_lock_t *lock);
void omp_set_nest_lock(omp_nest_lock_t *lock);
void omp_unset_nest_lock(omp_nest_lock_t *lock);
int omp_test_nest_lock(omp_nest_lock_t *lock);

void *omp_alloc(size_t bytes, omp_allocator_handle_t allocator);
void *omp_aligned_alloc(size_t alignment, size_t bytes, omp_allocator_handle_t allocator);
void omp_free(void *block, omp_allocator_handle_t allocator);
void *omp_target_alloc(size_t bytes, int device);
void omp_target_free(void *block, int device);
int omp_target_is_present(const void *pointer, int device);
int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset, int to_device,
                      int from_device);

#ifdef __cplusplus
}
#endif
#endif
