// The typed routines of OpenSHMEM. Each row gives a result, a name without "shmem", parameters and a body.
// shmem.h makes prototypes of the rows, and the library makes definitions. A SHMEM_CTX_ROW_ also has a variant
// that takes a context. Include shmem.h, not this file.

#define SHMEM_LIST_(...) __VA_ARGS__

// Types that _Generic tells apart come first, then their other names.
#define SHMEM_WORDS_(X, ...) \
  X(int, _int, __VA_ARGS__) X(long, _long, __VA_ARGS__) X(long long, _longlong, __VA_ARGS__) \
  X(unsigned, _uint, __VA_ARGS__) X(unsigned long, _ulong, __VA_ARGS__) X(unsigned long long, _ulonglong, __VA_ARGS__)
#define SHMEM_SHORTS_(X, ...) X(short, _short, __VA_ARGS__) X(unsigned short, _ushort, __VA_ARGS__)
#define SHMEM_CHARS_(X, ...) \
  X(char, _char, __VA_ARGS__) X(signed char, _schar, __VA_ARGS__) X(unsigned char, _uchar, __VA_ARGS__)
#define SHMEM_FLOATS_(X, ...) X(float, _float, __VA_ARGS__) X(double, _double, __VA_ARGS__)
#define SHMEM_COMPLEXES_(X, ...) X(float _Complex, _complexf, __VA_ARGS__) X(double _Complex, _complexd, __VA_ARGS__)
#define SHMEM_WORD_NAMES_(X, ...) \
  X(int32_t, _int32, __VA_ARGS__) X(int64_t, _int64, __VA_ARGS__) X(uint32_t, _uint32, __VA_ARGS__) \
  X(uint64_t, _uint64, __VA_ARGS__) X(size_t, _size, __VA_ARGS__) X(ptrdiff_t, _ptrdiff, __VA_ARGS__)
#define SHMEM_NAMES_(X, ...) \
  SHMEM_WORD_NAMES_(X, __VA_ARGS__) X(int8_t, _int8, __VA_ARGS__) X(int16_t, _int16, __VA_ARGS__) \
  X(uint8_t, _uint8, __VA_ARGS__) X(uint16_t, _uint16, __VA_ARGS__)

#define SHMEM_EXTENDED_(...) SHMEM_WORDS_(__VA_ARGS__) SHMEM_FLOATS_(__VA_ARGS__)
#define SHMEM_WAITABLES_(...) SHMEM_WORDS_(__VA_ARGS__) SHMEM_SHORTS_(__VA_ARGS__)
#define SHMEM_INTEGERS_(...) SHMEM_WAITABLES_(__VA_ARGS__) SHMEM_CHARS_(__VA_ARGS__)
#define SHMEM_REALS_(X, ...) \
  SHMEM_INTEGERS_(X, __VA_ARGS__) SHMEM_FLOATS_(X, __VA_ARGS__) X(long double, _longdouble, __VA_ARGS__)
#define SHMEM_NUMBERS_(...) SHMEM_REALS_(__VA_ARGS__) SHMEM_COMPLEXES_(__VA_ARGS__)

// ---- Remote memory access

#define SHMEM_BLOCK_(T, SIZE, PUT, GET) \
  SHMEM_CTX_ROW_(void, PUT, (T *dest, const T *source, size_t nelems, int pe), \
                 put(dest, source, nelems, SIZE, IMAGE)) \
  SHMEM_CTX_ROW_(void, PUT##_nbi, (T *dest, const T *source, size_t nelems, int pe), \
                 MEANWHILE(traits, NONBLOCKING); put(dest, source, nelems, SIZE, IMAGE)) \
  SHMEM_CTX_ROW_(void, GET, (T *dest, const T *source, size_t nelems, int pe), \
                 coarray_get(IMAGE, source, dest, bytes_of(nelems, SIZE), NULL)) \
  SHMEM_CTX_ROW_(void, GET##_nbi, (T *dest, const T *source, size_t nelems, int pe), \
                 coarray_start_get(IMAGE, source, dest, bytes_of(nelems, SIZE), NULL)) \
  SHMEM_SIGNAL_(T, SIZE, PUT##_signal, 0) SHMEM_SIGNAL_(T, SIZE, PUT##_signal_nbi, NONBLOCKING)
#define SHMEM_SIGNAL_(T, SIZE, NAME, TRAITS) \
  SHMEM_CTX_ROW_(void, NAME, \
                 (T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe), \
                 MEANWHILE(traits, TRAITS); \
                 shmem_put_signal_(dest, source, bytes_of(nelems, SIZE), sig_addr, signal, sig_op, IMAGE))
#define SHMEM_STRIDED_(T, SIZE, IPUT, IGET) \
  SHMEM_CTX_ROW_(void, IPUT, (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
                 shmem_ibput_(dest, source, dst, sst, 1, nelems, SIZE, IMAGE)) \
  SHMEM_CTX_ROW_(void, IGET, (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
                 shmem_ibget_(dest, source, dst, sst, 1, nelems, SIZE, IMAGE))
#define SHMEM_INTERLEAVED_(T, SIZE, NAME, FUNCTION) \
  SHMEM_CTX_ROW_(void, NAME, \
                 (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe), \
                 FUNCTION(dest, source, dst, sst, bsize, nblocks, SIZE, IMAGE))
#define SHMEM_RMA_(T, N, ...) \
  SHMEM_BLOCK_(T, sizeof(T), N##_put, N##_get) SHMEM_STRIDED_(T, sizeof(T), N##_iput, N##_iget) \
  SHMEM_INTERLEAVED_(T, sizeof(T), N##_ibput, shmem_ibput_) SHMEM_INTERLEAVED_(T, sizeof(T), N##_ibget, shmem_ibget_) \
  SHMEM_CTX_ROW_(void, N##_p, (T *dest, T value, int pe), put(dest, &value, 1, sizeof(T), IMAGE)) \
  SHMEM_CTX_ROW_(T, N##_g, (const T *source, int pe), \
                 T value; coarray_get(IMAGE, source, &value, sizeof(T), NULL); return value)
#define SHMEM_SIZED_RMA_(BITS) \
  SHMEM_BLOCK_(void, BITS / 8, _put##BITS, _get##BITS) SHMEM_STRIDED_(void, BITS / 8, _iput##BITS, _iget##BITS) \
  SHMEM_INTERLEAVED_(void, BITS / 8, _ibput##BITS, shmem_ibput_) \
  SHMEM_INTERLEAVED_(void, BITS / 8, _ibget##BITS, shmem_ibget_)

SHMEM_REALS_(SHMEM_RMA_, ) SHMEM_NAMES_(SHMEM_RMA_, )
SHMEM_SIZED_RMA_(8) SHMEM_SIZED_RMA_(16) SHMEM_SIZED_RMA_(32) SHMEM_SIZED_RMA_(64) SHMEM_SIZED_RMA_(128)
SHMEM_BLOCK_(void, 1, _putmem, _getmem)

// ---- Atomics. The shorter names are the deprecated ones.

#define SHMEM_FETCHING_(T, NAME, PARAMETERS, OP, VALUE, EXPECTED) \
  SHMEM_CTX_ROW_(T, NAME, PARAMETERS, T old; ATOMIC(T, OP, VALUE, EXPECTED, &old); return old) \
  SHMEM_CTX_ROW_(void, NAME##_nbi, (T *fetch, SHMEM_LIST_ PARAMETERS), \
                 MEANWHILE(traits, NONBLOCKING); MEANWHILE(result, fetch); ATOMIC(T, OP, VALUE, EXPECTED, fetch))
#define SHMEM_UPDATE_(T, NAME, FETCHING, OP) \
  SHMEM_CTX_ROW_(void, NAME, (T *dest, T value, int pe), ATOMIC(T, OP, &value, NULL, NULL)) \
  SHMEM_FETCHING_(T, FETCHING, (T *dest, T value, int pe), OP, &value, NULL)
#define SHMEM_EXTENDED_AMO_(T, N, ...) \
  SHMEM_FETCHING_(T, N##_atomic_fetch, (const T *dest, int pe), LOAD, NULL, NULL) \
  SHMEM_UPDATE_(T, N##_atomic_set, N##_atomic_swap, EXCHANGE) \
  SHMEM_ROW_(T, N##_fetch, (const T *source, int pe), return shmem##N##_atomic_fetch(source, pe)) \
  SHMEM_ROW_(void, N##_set, (T *dest, T value, int pe), shmem##N##_atomic_set(dest, value, pe)) \
  SHMEM_ROW_(T, N##_swap, (T *dest, T value, int pe), return shmem##N##_atomic_swap(dest, value, pe))
#define SHMEM_AMO_(T, N, ...) \
  SHMEM_FETCHING_(T, N##_atomic_compare_swap, (T *dest, T cond, T value, int pe), COMPARE_EXCHANGE, &value, &cond) \
  SHMEM_FETCHING_(T, N##_atomic_fetch_inc, (T *dest, int pe), ADD, &(T){1}, NULL) \
  SHMEM_CTX_ROW_(void, N##_atomic_inc, (T *dest, int pe), ATOMIC(T, ADD, &(T){1}, NULL, NULL)) \
  SHMEM_UPDATE_(T, N##_atomic_add, N##_atomic_fetch_add, ADD) \
  SHMEM_UPDATE_(T, N##_atomic_and, N##_atomic_fetch_and, AND) \
  SHMEM_UPDATE_(T, N##_atomic_or, N##_atomic_fetch_or, OR) \
  SHMEM_UPDATE_(T, N##_atomic_xor, N##_atomic_fetch_xor, XOR) \
  SHMEM_ROW_(T, N##_cswap, (T *dest, T cond, T value, int pe), \
             return shmem##N##_atomic_compare_swap(dest, cond, value, pe)) \
  SHMEM_ROW_(T, N##_finc, (T *dest, int pe), return shmem##N##_atomic_fetch_inc(dest, pe)) \
  SHMEM_ROW_(void, N##_inc, (T *dest, int pe), shmem##N##_atomic_inc(dest, pe)) \
  SHMEM_ROW_(T, N##_fadd, (T *dest, T value, int pe), return shmem##N##_atomic_fetch_add(dest, value, pe)) \
  SHMEM_ROW_(void, N##_add, (T *dest, T value, int pe), shmem##N##_atomic_add(dest, value, pe))

SHMEM_EXTENDED_(SHMEM_EXTENDED_AMO_, ) SHMEM_WORD_NAMES_(SHMEM_EXTENDED_AMO_, )
SHMEM_WORDS_(SHMEM_AMO_, ) SHMEM_WORD_NAMES_(SHMEM_AMO_, )
SHMEM_CTX_ROW_(void, _signal_set, (uint64_t *dest, uint64_t signal, int pe), ATOMIC(uint64_t, EXCHANGE, &signal, NULL, NULL))
SHMEM_CTX_ROW_(void, _signal_add, (uint64_t *dest, uint64_t signal, int pe), ATOMIC(uint64_t, ADD, &signal, NULL, NULL))

// ---- Wait and test. Programs older than version 1.4 pass volatile objects.

#define SHMEM_WATCH_SET_(T, WAIT, TEST, SUFFIX, LAST, VALUES, STEP) \
  SHMEM_ROW_(void, WAIT##_all##SUFFIX, (volatile T *ivars, size_t nelems, const int *status, int cmp, LAST), \
             WATCH(T, ALL, true, NULL, VALUES, STEP)) \
  SHMEM_ROW_(int, TEST##_all##SUFFIX, (volatile T *ivars, size_t nelems, const int *status, int cmp, LAST), \
             return WATCH(T, ALL, false, NULL, VALUES, STEP)) \
  SHMEM_WATCH_PART_(T, WAIT, true, SUFFIX, LAST, VALUES, STEP) \
  SHMEM_WATCH_PART_(T, TEST, false, SUFFIX, LAST, VALUES, STEP)
#define SHMEM_WATCH_PART_(T, NAME, BLOCK, SUFFIX, LAST, VALUES, STEP) \
  SHMEM_ROW_(size_t, NAME##_any##SUFFIX, (volatile T *ivars, size_t nelems, const int *status, int cmp, LAST), \
             return WATCH(T, ANY, BLOCK, NULL, VALUES, STEP)) \
  SHMEM_ROW_(size_t, NAME##_some##SUFFIX, \
             (volatile T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, LAST), \
             return WATCH(T, SOME, BLOCK, indices, VALUES, STEP))
#define SHMEM_WATCH_(T, N, ...) \
  SHMEM_ROW_(void, N##_wait_until, (volatile T *ivar, int cmp, T cmp_value), \
             shmem_wait_one_(ivar, TYPE(T), cmp, cmp_value)) \
  SHMEM_ROW_(void, N##_wait, (volatile T *ivar, T cmp_value), shmem_wait_one_(ivar, TYPE(T), SHMEM_CMP_NE, cmp_value)) \
  SHMEM_ROW_(int, N##_test, (volatile T *ivar, int cmp, T cmp_value), \
             return shmem_test_one_(ivar, TYPE(T), cmp, cmp_value)) \
  SHMEM_WATCH_SET_(T, N##_wait_until, N##_test, , T cmp_value, &cmp_value, 0) \
  SHMEM_WATCH_SET_(T, N##_wait_until, N##_test, _vector, const T *cmp_values, cmp_values, 1)

SHMEM_WAITABLES_(SHMEM_WATCH_, ) SHMEM_WORD_NAMES_(SHMEM_WATCH_, )

// ---- Collectives, over a team and over an active set

#define SHMEM_SET_ int PE_start, int logPE_stride, int PE_size
#define SHMEM_MOVES_(T, SIZE, N, MEM) \
  SHMEM_ROW_(int, N##_broadcast##MEM, (shmem_team_t team, T *dest, const T *source, size_t nelems, int PE_root), \
             return shmem_broadcast_(TEAM, dest, source, bytes_of(nelems, SIZE), PE_root, true)) \
  SHMEM_ROW_(int, N##_collect##MEM, (shmem_team_t team, T *dest, const T *source, size_t nelems), \
             return shmem_collect_(TEAM, dest, source, bytes_of(nelems, SIZE), false)) \
  SHMEM_ROW_(int, N##_fcollect##MEM, (shmem_team_t team, T *dest, const T *source, size_t nelems), \
             return shmem_collect_(TEAM, dest, source, bytes_of(nelems, SIZE), true)) \
  SHMEM_ROW_(int, N##_alltoall##MEM, (shmem_team_t team, T *dest, const T *source, size_t nelems), \
             return shmem_alltoall_(TEAM, dest, source, 1, 1, nelems, SIZE)) \
  SHMEM_ROW_(int, N##_alltoalls##MEM, \
             (shmem_team_t team, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
             return shmem_alltoall_(TEAM, dest, source, dst, sst, nelems, SIZE))
#define SHMEM_TYPED_MOVES_(T, N, ...) SHMEM_MOVES_(T, sizeof(T), N, )
#define SHMEM_SET_MOVES_(BITS) \
  SHMEM_ROW_(void, _broadcast##BITS, \
             (void *dest, const void *source, size_t nelems, int PE_root, SHMEM_SET_, long *pSync), \
             shmem_broadcast_(ACTIVE_SET, dest, source, bytes_of(nelems, BITS / 8), PE_root, false)) \
  SHMEM_ROW_(void, _collect##BITS, (void *dest, const void *source, size_t nelems, SHMEM_SET_, long *pSync), \
             shmem_collect_(ACTIVE_SET, dest, source, bytes_of(nelems, BITS / 8), false)) \
  SHMEM_ROW_(void, _fcollect##BITS, (void *dest, const void *source, size_t nelems, SHMEM_SET_, long *pSync), \
             shmem_collect_(ACTIVE_SET, dest, source, bytes_of(nelems, BITS / 8), true)) \
  SHMEM_ROW_(void, _alltoall##BITS, (void *dest, const void *source, size_t nelems, SHMEM_SET_, long *pSync), \
             shmem_alltoall_(ACTIVE_SET, dest, source, 1, 1, nelems, BITS / 8)) \
  SHMEM_ROW_(void, _alltoalls##BITS, \
             (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, SHMEM_SET_, long *pSync), \
             shmem_alltoall_(ACTIVE_SET, dest, source, dst, sst, nelems, BITS / 8))
#define SHMEM_REDUCTION_(T, N, NAME, OP) \
  SHMEM_ROW_(int, N##NAME##_reduce, (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
             return shmem_reduce_(TEAM, dest, source, nreduce, sizeof(T), TYPE(T), OP)) \
  SHMEM_ROW_(void, N##NAME##_to_all, (T *dest, const T *source, int nreduce, SHMEM_SET_, T *pWrk, long *pSync), \
             shmem_reduce_(ACTIVE_SET, dest, source, nreduce, sizeof(T), TYPE(T), OP))
#define SHMEM_SCANS_(T, N, ...) \
  SHMEM_ROW_(int, N##_sum_inscan, (shmem_team_t team, T *dest, const T *source, size_t nelems), \
             return shmem_scan_(TEAM, dest, source, nelems, sizeof(T), TYPE(T), true)) \
  SHMEM_ROW_(int, N##_sum_exscan, (shmem_team_t team, T *dest, const T *source, size_t nelems), \
             return shmem_scan_(TEAM, dest, source, nelems, sizeof(T), TYPE(T), false))
#define SHMEM_REDUCTIONS_(TYPES, NAME, OP) TYPES(SHMEM_REDUCTION_, NAME, OP) SHMEM_NAMES_(SHMEM_REDUCTION_, NAME, OP)

SHMEM_REALS_(SHMEM_TYPED_MOVES_, ) SHMEM_NAMES_(SHMEM_TYPED_MOVES_, ) SHMEM_MOVES_(void, 1, , mem)
SHMEM_SET_MOVES_(32) SHMEM_SET_MOVES_(64)
SHMEM_REDUCTIONS_(SHMEM_INTEGERS_, _and, COARRAY_AND)
SHMEM_REDUCTIONS_(SHMEM_INTEGERS_, _or, COARRAY_OR)
SHMEM_REDUCTIONS_(SHMEM_INTEGERS_, _xor, COARRAY_XOR)
SHMEM_REDUCTIONS_(SHMEM_REALS_, _max, COARRAY_MAX)
SHMEM_REDUCTIONS_(SHMEM_REALS_, _min, COARRAY_MIN)
SHMEM_REDUCTIONS_(SHMEM_NUMBERS_, _sum, COARRAY_SUM)
SHMEM_REDUCTIONS_(SHMEM_NUMBERS_, _prod, COARRAY_PROD)
SHMEM_NUMBERS_(SHMEM_SCANS_, ) SHMEM_NAMES_(SHMEM_SCANS_, )

// ---- Extensions, whose names start with "shmemx"

#define SHMEM_EXTENSIONS_(T, N, ...) \
  SHMEM_ROW_(void, x##N##_accumulate, (T *dest, const T *source, size_t nelems, int op, int pe), \
             shmem_accumulate_(dest, source, nelems, sizeof(T), TYPE(T), op, pe)) \
  SHMEM_ROW_(void, x##N##_scatter, (T *dest, const int *positions, const T *source, size_t nelems, int pe), \
             shmem_scatter_(dest, positions, source, nelems, sizeof(T), pe)) \
  SHMEM_ROW_(void, x##N##_gather, (T *dest, const T *source, const int *positions, size_t nelems, int pe), \
             shmem_gather_(dest, source, positions, nelems, sizeof(T), pe))

SHMEM_INTEGERS_(SHMEM_EXTENSIONS_, ) SHMEM_FLOATS_(SHMEM_EXTENSIONS_, ) SHMEM_NAMES_(SHMEM_EXTENSIONS_, )
