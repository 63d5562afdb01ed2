/* The imports of modules `coarray_v1` and `coarray_v2`, as C declarations. docs/reference/abi.md specifies them. */
#ifndef COARRAY_H
#define COARRAY_H

#pragma clang system_header

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t coarray_team;
enum { COARRAY_CURRENT_TEAM = -1, COARRAY_INITIAL_TEAM = 0 };
enum { COARRAY_ALL_IMAGES = -1 };

enum {
  COARRAY_OK, COARRAY_STOPPED_IMAGE, COARRAY_FAILED_IMAGE, COARRAY_LOCKED, COARRAY_LOCKED_OTHER_IMAGE,
  COARRAY_UNLOCKED, COARRAY_UNLOCKED_FAILED_IMAGE, COARRAY_OUT_OF_MEMORY, COARRAY_INVALID_ARGUMENT,
  COARRAY_INVALID_IMAGE, COARRAY_OUT_OF_BOUNDS, COARRAY_SHAPE_MISMATCH, COARRAY_USE_AFTER_FREE,
  COARRAY_COLLECTIVE_MISMATCH, COARRAY_OTHER_ERROR
};

// Types and operators. Written by scripts/write-codes.js, from assembly/code-table.ts.
enum {
  COARRAY_I8, COARRAY_U8, COARRAY_I16, COARRAY_U16, COARRAY_I32, COARRAY_U32, COARRAY_I64, COARRAY_U64,
  COARRAY_F32, COARRAY_F64, COARRAY_C64, COARRAY_C128
};
enum {
  COARRAY_REPLACE, COARRAY_SUM, COARRAY_PROD, COARRAY_MIN, COARRAY_MAX, COARRAY_AND, COARRAY_OR, COARRAY_XOR,
  COARRAY_KEEP
};
enum {
  COARRAY_ATOMIC_LOAD, COARRAY_ATOMIC_EXCHANGE, COARRAY_ATOMIC_ADD, COARRAY_ATOMIC_AND, COARRAY_ATOMIC_OR,
  COARRAY_ATOMIC_XOR, COARRAY_ATOMIC_COMPARE_EXCHANGE
};
// The end of the codes.
#define COARRAY_OPAQUE(bytes) (16 + (int32_t)(bytes))

// The runtime reads only the first `rank` axes. Strides are in bytes.
typedef struct {
  const void *address;
  int32_t type;
  const int32_t *index;
  int32_t rank;
  struct { uint32_t extent; int32_t stride; } axes[15];
} coarray_section;

typedef struct { int32_t lower, upper; } coarray_cobound;

typedef void coarray_operation(const void *left, void *right, size_t count, void *context);
typedef void coarray_clean_up(void);

#define COARRAY_IMPORT_(result, name, ...) \
  __attribute__((nomerge, import_module("coarray_v1"), import_name(#name))) result coarray_##name(__VA_ARGS__)

COARRAY_IMPORT_(int, this_image, coarray_team team);
COARRAY_IMPORT_(int, num_images, coarray_team team);
COARRAY_IMPORT_(int, image_status, coarray_team team, int image);
COARRAY_IMPORT_(int, translate_image, coarray_team from, int image, coarray_team to);

COARRAY_IMPORT_(void *, heap_start, void);
COARRAY_IMPORT_(size_t, heap_size, void);
COARRAY_IMPORT_(void *, allocate, coarray_team team, size_t bytes, size_t alignment, int *stat);
COARRAY_IMPORT_(void, deallocate, void *block, int *stat);
COARRAY_IMPORT_(size_t, allocation_size, const void *block);
COARRAY_IMPORT_(void, name_block, const void *block, const char *name, size_t name_bytes, int type, int rank,
                const int *shape, int corank, const int *coshape);
COARRAY_IMPORT_(int, image_index, int images, int corank, const coarray_cobound *cobounds, const int32_t *subscripts);
COARRAY_IMPORT_(void, cosubscripts, int image, int corank, const coarray_cobound *cobounds, int32_t *subscripts);

COARRAY_IMPORT_(void, put, int image, void *remote, const void *local, size_t bytes, uint32_t *notify, int *stat);
COARRAY_IMPORT_(void, get, int image, const void *remote, void *local, size_t bytes, int *stat);
COARRAY_IMPORT_(void, start_get, int image, const void *remote, void *local, size_t bytes, int *stat);
COARRAY_IMPORT_(void, put_section, int image, const coarray_section *remote, const coarray_section *local,
                uint32_t *notify, int *stat);
COARRAY_IMPORT_(void, get_section, int image, const coarray_section *remote, const coarray_section *local, int *stat);
COARRAY_IMPORT_(void, accumulate, int image, const coarray_section *remote, const coarray_section *local, int op,
                const coarray_section *fetched, uint32_t *notify, int *stat);
COARRAY_IMPORT_(void, atomic, int image, void *remote, int type, int op, const void *value, const void *expected,
                void *old, int *stat);

COARRAY_IMPORT_(void, flush, int image, int *stat);
COARRAY_IMPORT_(void, sync_team, coarray_team team, int *stat);
COARRAY_IMPORT_(void, sync_images, coarray_team team, const int32_t *images, int count, int *stat);
COARRAY_IMPORT_(void, wait_change, const volatile void *watched, const void *seen, size_t bytes, int *stat);
COARRAY_IMPORT_(void, event_post, int image, uint32_t *event, int *stat);
COARRAY_IMPORT_(void, event_wait, uint32_t *event, int count, int *stat);
COARRAY_IMPORT_(int, event_query, const uint32_t *event, int *stat);
COARRAY_IMPORT_(void, lock, int image, const volatile void *variable, int *stat);
COARRAY_IMPORT_(int, try_lock, int image, const volatile void *variable, int *stat);
COARRAY_IMPORT_(void, unlock, int image, const volatile void *variable, int *stat);
COARRAY_IMPORT_(void, critical, coarray_team team, int *stat);
COARRAY_IMPORT_(void, end_critical, coarray_team team, int *stat);

COARRAY_IMPORT_(void, reduce, coarray_team team, void *data, size_t count, int type, int op, int root, int *stat);
COARRAY_IMPORT_(void, reduce_with, coarray_team team, void *data, size_t count, size_t size,
                coarray_operation *operation, void *context, int root, int *stat);
COARRAY_IMPORT_(void, broadcast, coarray_team team, void *data, size_t bytes, int root, int *stat);
COARRAY_IMPORT_(void, all_gather, coarray_team team, void *into, const void *data, size_t bytes, int *stat);

COARRAY_IMPORT_(coarray_team, form_team, coarray_team parent, int number, int key, int *stat);
COARRAY_IMPORT_(void, free_team, coarray_team team, int *stat);
COARRAY_IMPORT_(void, change_team, coarray_team team, int *stat);
COARRAY_IMPORT_(void, end_team, int *stat);
COARRAY_IMPORT_(coarray_team, current_team, void);
COARRAY_IMPORT_(coarray_team, parent_team, coarray_team team);
COARRAY_IMPORT_(int, team_number, coarray_team team);
COARRAY_IMPORT_(int, sibling_images, coarray_team team, int number, int32_t *images, int capacity);

COARRAY_IMPORT_(size_t, error_message, char *buffer, size_t capacity);
COARRAY_IMPORT_(__attribute__((noreturn)) void, stop, void);
COARRAY_IMPORT_(__attribute__((noreturn)) void, error_stop, int code, const char *message, size_t bytes);
COARRAY_IMPORT_(__attribute__((noreturn)) void, fail_image, void);
COARRAY_IMPORT_(__attribute__((noreturn)) void, abort, const char *message, size_t bytes);

#define COARRAY_IMPORT_V2_(result, name, ...) \
  __attribute__((nomerge, import_module("coarray_v2"), import_name(#name))) result coarray_##name(__VA_ARGS__)

COARRAY_IMPORT_V2_(coarray_team, team_of, const int32_t *images, int count, int *stat);
COARRAY_IMPORT_V2_(void, reduce_into, coarray_team team, void *into, const void *data, size_t count, int type, int op,
                   int *stat);
COARRAY_IMPORT_V2_(void, broadcast_into, coarray_team team, void *into, const void *data, size_t bytes, int root,
                   int *stat);
COARRAY_IMPORT_V2_(void, collect, coarray_team team, void *into, const void *data, size_t bytes, int *stat);
COARRAY_IMPORT_V2_(void, all_to_all, coarray_team team, void *into, const void *data, size_t count, size_t size,
                   ptrdiff_t into_stride, ptrdiff_t data_stride, int *stat);
COARRAY_IMPORT_V2_(void, resize, void *block, size_t bytes, int *stat);
COARRAY_IMPORT_V2_(__attribute__((noreturn)) void, exit_all, int code, coarray_clean_up *clean_up);
COARRAY_IMPORT_V2_(void *, pointer_to, int image, const void *address, size_t bytes);
COARRAY_IMPORT_V2_(int, shares_memory, void);
COARRAY_IMPORT_V2_(void *, allocate_local, size_t bytes);
COARRAY_IMPORT_V2_(void, deallocate_local, void *block);
COARRAY_IMPORT_V2_(void, withhold_failures, void);
COARRAY_IMPORT_V2_(void, reveal_failures, void);

typedef struct { int32_t offset, other_offset; char abbreviation[8]; } coarray_zone;

COARRAY_IMPORT_V2_(void, time_zone, const char *name, size_t bytes, const int64_t *time, coarray_zone *into);
COARRAY_IMPORT_V2_(int, run_command, const char *command, size_t command_bytes, const char *folder, size_t folder_bytes,
                   const char *environment, size_t environment_bytes);

typedef struct { void *address; ptrdiff_t pitch, stride; } coarray_matrix;

COARRAY_IMPORT_V2_(void, matrix_product, int type, int m, int n, int k, const double *factors, const coarray_matrix *a,
                   const coarray_matrix *b, const coarray_matrix *c);

#undef COARRAY_IMPORT_
#undef COARRAY_IMPORT_V2_

#ifdef __cplusplus
}
#endif
#endif
