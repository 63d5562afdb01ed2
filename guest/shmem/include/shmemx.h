/* Extensions to OpenSHMEM. The typed ones are rows of shmem-table.h; see docs/compiled/openshmem.md. */
#ifndef SHMEMX_H
#define SHMEMX_H

#pragma clang system_header

#include "coarray.h"
#include "shmem.h"

#define SHMEMX_SUM COARRAY_SUM
#define SHMEMX_PROD COARRAY_PROD
#define SHMEMX_MIN COARRAY_MIN
#define SHMEMX_MAX COARRAY_MAX
#define SHMEMX_AND COARRAY_AND
#define SHMEMX_OR COARRAY_OR
#define SHMEMX_XOR COARRAY_XOR

#ifdef __cplusplus
extern "C"
#endif
double shmemx_wtime(void);

#endif
