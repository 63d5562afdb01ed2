// Array sections with gaps, in the calls that use their buffers after they return. host/mpi/fortran.ts does the work.
#include "binding.h"

IMPORT(section_type) int section_type(const char *call, const CFI_cdesc_t *, int count, MPI_Datatype, MPI_Datatype *);
IMPORT(stage_section) int stage_section(const char *call, const CFI_cdesc_t *, void **copy);
IMPORT(unstage_section) int unstage_section(void *copy, int is_written, MPI_Request until);
IMPORT(refuse_section) int refuse_section(const char *call);

static bool has_gaps(const CFI_cdesc_t *section) {
  bool found = false;
  CFI_index_t bytes = section->elem_len;
  // An array that is not allocated has no bounds.
  for (int k = 0; section->base_addr != NULL && k < section->rank; k++) {
    const CFI_dim_t *dim = &section->dim[k];
    if (dim->extent == 0) return false;
    if (dim->extent > 1 && dim->sm != bytes) found = true;
    bytes *= dim->extent;
  }
  return found;
}

int mpi_retype_(const char *call, const CFI_cdesc_t *section, struct typed *typed) {
  if (typed->count <= 0 || !has_gaps(section)) return MPI_SUCCESS;
  int code = section_type(call, section, typed->count, typed->type, &typed->type);
  typed->count = 1;
  typed->is_made = code == MPI_SUCCESS;
  return code;
}

int mpi_stage_(const char *call, const CFI_cdesc_t *section, void **address) {
  return has_gaps(section) ? stage_section(call, section, address) : MPI_SUCCESS;
}

void mpi_unstage_(const CFI_cdesc_t *section, void *address, bool is_written, int code, const MPI_Request *request) {
  if (address != start_of(section)) unstage_section(address, is_written, code ? MPI_REQUEST_NULL : *request);
}

int mpi_need_contiguous_(const char *call, const CFI_cdesc_t *section) {
  return has_gaps(section) ? refuse_section(call) : MPI_SUCCESS;
}
