// The procedures of MPI that need nothing from the host, or only another procedure.
#include "internal.h"

#include <string.h>

WEAK int MPI_Get_address(const void *location, MPI_Aint *address) {
  *address = (MPI_Aint)location;
  return MPI_SUCCESS;
}

// An address above 2 GiB is a negative MPI_Aint, so these must wrap.
WEAK MPI_Aint MPI_Aint_add(MPI_Aint base, MPI_Aint disp) { return (uintptr_t)base + (uintptr_t)disp; }
WEAK MPI_Aint MPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2) { return (uintptr_t)addr1 - (uintptr_t)addr2; }

WEAK int MPI_Pcontrol(const int level, ...) { return MPI_SUCCESS; }

// No process was spawned.
WEAK int MPI_Comm_get_parent(MPI_Comm *parent) {
  *parent = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

WEAK int MPI_Type_extent(MPI_Datatype datatype, MPI_Aint *extent) {
  MPI_Aint lb;
  return host_Type_get_extent(datatype, &lb, extent);
}

WEAK int MPI_Type_lb(MPI_Datatype datatype, MPI_Aint *displacement) {
  MPI_Aint extent;
  return host_Type_get_extent(datatype, displacement, &extent);
}

WEAK int MPI_Type_ub(MPI_Datatype datatype, MPI_Aint *displacement) {
  MPI_Aint lb, extent;
  int code = host_Type_get_extent(datatype, &lb, &extent);
  if (code == MPI_SUCCESS) *displacement = MPI_Aint_add(lb, extent);
  return code;
}

// A status is the same eight integers in every binding.
#define CONVERSION(name, From, To)                                                                                     \
  WEAK int MPI_Status_##name(const From *from, To *to) {                                                               \
    if (from == NULL || to == NULL) return host_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_ARG), MPI_ERR_ARG;        \
    memmove(to, from, sizeof(MPI_Status));                                                                             \
    return MPI_SUCCESS;                                                                                                \
  }
CONVERSION(c2f, MPI_Status, MPI_Fint)
CONVERSION(f2c, MPI_Fint, MPI_Status)
CONVERSION(c2f08, MPI_Status, MPI_F08_status)
CONVERSION(f082c, MPI_F08_status, MPI_Status)
CONVERSION(f2f08, MPI_Fint, MPI_F08_status)
CONVERSION(f082f, MPI_F08_status, MPI_Fint)

#define ATTRIBUTE_CALLBACKS(KIND, Handle)                                                                              \
  WEAK int MPI_##KIND##_NULL_COPY_FN(Handle handle, int keyval, void *state, void *in, void *out, int *flag) {         \
    *flag = 0;                                                                                                         \
    return MPI_SUCCESS;                                                                                                \
  }                                                                                                                    \
  WEAK int MPI_##KIND##_DUP_FN(Handle handle, int keyval, void *state, void *in, void *out, int *flag) {               \
    *(void **)out = in;                                                                                                \
    *flag = 1;                                                                                                         \
    return MPI_SUCCESS;                                                                                                \
  }                                                                                                                    \
  WEAK int MPI_##KIND##_NULL_DELETE_FN(Handle handle, int keyval, void *value, void *state) { return MPI_SUCCESS; }
ATTRIBUTE_CALLBACKS(COMM, MPI_Comm)
ATTRIBUTE_CALLBACKS(TYPE, MPI_Datatype)
ATTRIBUTE_CALLBACKS(WIN, MPI_Win)
