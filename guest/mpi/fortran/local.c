// The conversions of Fortran's strings and indices, and the procedures whose Fortran form is more than a conversion.
#include "binding.h"

#include <stdlib.h>
#include <string.h>

void mpi_count_from_one_(int *indices, int count) {
  for (int k = 0; k < count; k++) {
    if (indices[k] != MPI_UNDEFINED) indices[k]++;
  }
}

char *mpi_trim_(char *text, const char *string, size_t length, bool trims_start) {
  while (length > 0 && string[length - 1] == ' ') length--;
  while (trims_start && length > 0 && *string == ' ') string++, length--;
  text[length] = '\0';
  return memcpy(text, string, length);
}

void mpi_pad_(char *string, size_t length, const char *text) {
  memset(string, ' ', length);
  memcpy(string, text, strnlen(text, length));
}

void mpi_f08_buffer_detach_c(void **buffer_addr, int *size, int *ierror) {
  report(host_Buffer_detach(buffer_addr, size), ierror);
}

// The older bindings are passed the buffer itself, which must not be written.
WEAK void mpi_buffer_detach_(void *buffer, int *size, int *ierror) { mpi_f08_buffer_detach_c(&buffer, size, ierror); }
ALIAS(mpi_buffer_detach_c, mpi_buffer_detach_);

// A generalized request has callbacks in C. They pass the program's own variable on, which its callbacks may change.
struct generalized {
  void (*query)(MPI_Aint *state, MPI_Status *status, int *ierror);
  void (*free)(MPI_Aint *state, int *ierror);
  void (*cancel)(MPI_Aint *state, int *complete, int *ierror);
  MPI_Aint *state;
};

static int query_generalized(void *own, MPI_Status *status) {
  struct generalized *request = own;
  int code = MPI_SUCCESS;
  request->query(request->state, status, &code);
  return code;
}

static int free_generalized(void *own) {
  struct generalized *request = own;
  int code = MPI_SUCCESS;
  request->free(request->state, &code);
  free(request);
  return code;
}

static int cancel_generalized(void *own, int complete) {
  struct generalized *request = own;
  int code = MPI_SUCCESS;
  request->cancel(request->state, &complete, &code);
  return code;
}

WEAK void mpi_grequest_start_(void *query_fn, void *free_fn, void *cancel_fn, MPI_Aint *state, MPI_Request *request,
                              int *ierror) {
  struct generalized *own = malloc(sizeof *own);
  *own = (struct generalized){query_fn, free_fn, cancel_fn, state};
  int code = host_Grequest_start(query_generalized, free_generalized, cancel_generalized, own, request);
  if (code != MPI_SUCCESS) free(own);
  report(code, ierror);
}

WEAK void mpi_comm_null_copy_fn_(int *handle, int *keyval, int *state, int *in, int *out, int *flag, int *ierror) {
  *flag = false;
  *ierror = MPI_SUCCESS;
}

WEAK void mpi_comm_dup_fn_(int *handle, int *keyval, int *state, int *in, int *out, int *flag, int *ierror) {
  *out = *in;
  *flag = true;
  *ierror = MPI_SUCCESS;
}

WEAK void mpi_comm_null_delete_fn_(int *handle, int *keyval, int *value, int *state, int *ierror) {
  *ierror = MPI_SUCCESS;
}

#define ATTRIBUTE_CALLBACKS(prefix)                                                                                    \
  ALIAS(prefix##_null_copy_fn_, mpi_comm_null_copy_fn_);                                                               \
  ALIAS(prefix##_dup_fn_, mpi_comm_dup_fn_);                                                                           \
  ALIAS(prefix##_null_delete_fn_, mpi_comm_null_delete_fn_);
ATTRIBUTE_CALLBACKS(mpi)
ATTRIBUTE_CALLBACKS(mpi_type)
ATTRIBUTE_CALLBACKS(mpi_win)

WEAK void mpi_conversion_fn_null_(void) {}
WEAK void mpi_pcontrol_(int *level) {}

WEAK void mpi_status_f2f08_(void *from, void *to, int *ierror) { report(MPI_Status_f2f08(from, to), ierror); }
ALIAS(mpi_status_f082f_, mpi_status_f2f08_);

// It works by being a call that the compiler cannot see into.
WEAK void mpi_f_sync_reg_(void *buffer) {}
ALIAS(mpi_f_sync_reg_c, mpi_f_sync_reg_);
ALIAS(mpi_f08_f_sync_reg_c, mpi_f_sync_reg_);

void mpi_sizeof_c(const CFI_cdesc_t *x, int *size, int *ierror) {
  *size = x->elem_len;
  report(MPI_SUCCESS, ierror);
}
ALIAS(mpi_f08_sizeof_c, mpi_sizeof_c);
