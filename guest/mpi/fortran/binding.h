// What the functions that Fortran calls share: they turn Fortran's arguments into C's.
#pragma once

#include "c/internal.h"

#include <ISO_Fortran_binding.h>
#include <stdbool.h>

#define ALIAS(name, original) extern __typeof(original) name __attribute__((weak, alias(#original)))

// An attribute that Fortran sets is an integer, and one that C sets is an address. The host converts between the two.
#define ATTRIBUTE_IMPORTS(Kind)                                                                                        \
  IMPORT(MPI_##Kind##_set_attr_f) __typeof(MPI_##Kind##_set_attr) host_##Kind##_set_attr_f;                            \
  IMPORT(MPI_##Kind##_get_attr_f) __typeof(MPI_##Kind##_get_attr) host_##Kind##_get_attr_f;
ATTRIBUTE_IMPORTS(Comm)
ATTRIBUTE_IMPORTS(Type)
ATTRIBUTE_IMPORTS(Win)

static inline void *buffer_at(void *address) {
  return address == &specials.bottom ? MPI_BOTTOM : address == &specials.in_place ? MPI_IN_PLACE : address;
}

static inline MPI_Status *status_at(void *address) {
  return address == &specials.status_ignore || address == &specials.statuses_ignore ? MPI_STATUS_IGNORE : address;
}

static inline int *weights_at(int *address) {
  if (address == &specials.unweighted) return MPI_UNWEIGHTED;
  return address == &specials.weights_empty ? MPI_WEIGHTS_EMPTY : address;
}

// mpi_f08 lets a call leave out `ierror`.
static inline void report(int code, int *ierror) {
  if (ierror != NULL) *ierror = code;
}

void mpi_count_from_one_(int *indices, int count);

// Copies a Fortran string to `text` without its blanks, and returns `text`.
char *mpi_trim_(char *text, const char *string, size_t length, bool trims_start);
void mpi_pad_(char *string, size_t length, const char *text);

static inline void *start_of(const CFI_cdesc_t *section) { return buffer_at(section->base_addr); }

// The count and the datatype that go with a buffer.
struct typed {
  int count;
  MPI_Datatype type;
  bool is_made;
};

int mpi_retype_(const char *call, const CFI_cdesc_t *section, struct typed *typed);
int mpi_stage_(const char *call, const CFI_cdesc_t *section, void **address);
void mpi_unstage_(const CFI_cdesc_t *section, void *address, bool is_written, int code, const MPI_Request *request);
int mpi_need_contiguous_(const char *call, const CFI_cdesc_t *section);
