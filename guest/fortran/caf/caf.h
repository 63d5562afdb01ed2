// gfortran's coarray library, on the imports of the runtime. This header is what its files share.
//
// An *index* is Fortran's number for an image: from 1, in the current team. An *image* is the runtime's: from 0, in the
// initial team. A *code* is a status of the runtime, and a *stat* one of Fortran.
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define COARRAY_LIBRARY
#include "../include/access.h"

/** The functions that gfortran calls. */
#define CAF(name) _gfortran_caf_##name

// The files are compiled as one, so what they share is hidden from a program's own names.
#define SHARED static

// status.c

/** The STAT= and ERRMSG= of a statement. Either may be null. */
struct status {
  int *stat;
  char *errmsg;
  size_t length;
};

/** The last parameters of a function of the plugin's, whose STAT= may be of any kind. */
#define STATUS_PARAMETERS void *stat, int stat_kind, char *errmsg, size_t errmsg_length
/** Declares `status` from those, and stores its stat when the function returns. */
#define USE_STATUS                                                                          \
  __attribute__((cleanup(store_stat))) struct any_stat any_stat = {stat, stat_kind};        \
  struct status status = {stat ? &any_stat.value : NULL, errmsg, errmsg_length}
SHARED void store_stat(const struct any_stat *stat);

void _gfortran_flush_i4(int *unit);

/** Hands the program the outcome of an import. An error that it has no STAT= for ends the job. */
SHARED void report(int code, struct status status);
/** The same, for an error that the library has found. */
SHARED void report_error(int code, struct status status, const char *format, ...) __attribute__((format(printf, 3, 4)));
/** For an import that was given `status.stat` itself: turns the code there into a stat. */
SHARED void translate(struct status status);
SHARED void *allocate_or_die(size_t bytes);

// teams.c

/** For the statements in which an index of 0 means that there is no coindex. */
SHARED int image_or_self(int index);
SHARED bool is_index(int64_t index, struct status status);

// coarrays.c

SHARED bool finish_allocate_statement(void);
SHARED bool is_being_allocated(const struct coarray *coarray);
SHARED void free_coarrays_of_team(void);
SHARED void deallocate_coarray(struct descriptor *variable, const struct part *part, struct status status);

// objects.c

/** Fills new memory for an allocation, which on the image that has the original lies at `address`. */
typedef void fill_function(void *context, void *memory, const void *address, size_t bytes);
/** Gives copies of objects their own allocatable components, at any depth. */
SHARED void copy_components(char *objects, size_t count, const struct layout *layout, fill_function *fill,
                            void *context);
/** Tells `note` of each allocation, in the order in which `copy_components` would ask for them. */
SHARED void list_components(char *objects, size_t count, const struct layout *layout, fill_function *note,
                            void *context);
/** Finalises and frees the allocatable components of objects. */
SHARED void free_components(char *objects, size_t count, const struct layout *layout);
/** Finalises the data of an allocated part, and frees its components. */
SHARED void empty_part(char *at, const struct part *part);

// collectives.c

SHARED bool broadcast_bytes(void *data, size_t bytes, int index, struct status status);

// names.c

SHARED void publish_name(const struct coarray *coarray, const struct descriptor *bounds);

// sections.c

SHARED struct element element_of(const struct descriptor *descriptor, int kind);
SHARED void describe(struct section *section, const struct descriptor *descriptor, int kind);
SHARED void describe_buffer(struct section *section, struct element element, size_t count);
/** Makes `array` describe packed data of the shape of `model`, with bounds from 1. */
SHARED void describe_packed(struct descriptor *array, char *data, struct element element, const struct section *model);
/** Of the element at this position in array element order. */
SHARED char *address_at(const struct section *section, size_t position);
SHARED size_t count_of(const struct section *section);
SHARED int64_t offset_along(const struct axis *axis, size_t position);
/** The least and the greatest offset of an element from the address. */
SHARED void find_span(const struct section *section, int64_t *low, int64_t *high);

// enquiries.c

SHARED int lbound_along(const struct walk *walk, int dimension);

// assignments.c

/** Moves packed objects into a local section, and frees the components of those that were there. */
SHARED void replace_objects(const struct section *to, const struct section *buffer, const struct layout *layout);

// convert.c

SHARED bool same_representation(struct element a, struct element b);
SHARED __int128 load_integer(const void *at, int kind);
SHARED void store_int(void *at, int kind, int value);
SHARED void convert(char *to, struct element to_element, const char *from, struct element from_element, size_t count);

// transfer.c

/** A packed local copy of `count` elements, which shares any components. The caller frees its address. */
SHARED bool gather(struct section *buffer, const struct section *from, size_t count);

// sync.c

/** An element of a coarray of events or locks. */
SHARED uint32_t *word_of(const struct coarray *coarray, size_t position);
SHARED bool is_another_running(void);
SHARED int await_posts(uint32_t *event, int count);

// atomics.c

/** For the library's own use. If the image has failed, the first returns false, and the second -1. */
SHARED bool load_word(int image, void *word, int32_t *value);
SHARED int32_t exchange_word(int image, void *word, int32_t value);

// stop.c

SHARED void publish_stop_code(void);
