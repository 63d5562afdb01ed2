// MPI's constants, named without "MPI_", with the values of the MPI 5.0 standard ABI. The C and Fortran bindings are
// generated from these. Compiled programs hold the numbers, so they never change.

/** The module from which a compiled program imports MPI's procedures. */
export const MPI_MODULE = "coarray_mpi_v1";

export enum Version {
  VERSION = 3,
  SUBVERSION = 1,
}

export enum CommHandle {
  COMM_NULL = 0x100,
  COMM_WORLD = 0x101,
  COMM_SELF = 0x102,
}

export enum GroupHandle {
  GROUP_NULL = 0x108,
  GROUP_EMPTY = 0x109,
}

export enum WinHandle {
  WIN_NULL = 0x110,
}

export enum FileHandle {
  FILE_NULL = 0x118,
}

export enum MessageHandle {
  MESSAGE_NULL = 0x128,
  MESSAGE_NO_PROC = 0x129,
}

export enum InfoHandle {
  INFO_NULL = 0x130,
  INFO_ENV = 0x131,
}

export enum ErrhandlerHandle {
  ERRHANDLER_NULL = 0x140,
  ERRORS_ARE_FATAL = 0x141,
  ERRORS_RETURN = 0x143,
}

export enum RequestHandle {
  REQUEST_NULL = 0x180,
}

export enum OpHandle {
  OP_NULL = 0x20,
  SUM = 0x21,
  MIN = 0x22,
  MAX = 0x23,
  PROD = 0x24,
  BAND = 0x28,
  BOR = 0x29,
  BXOR = 0x2a,
  LAND = 0x30,
  LOR = 0x31,
  LXOR = 0x32,
  MINLOC = 0x38,
  MAXLOC = 0x39,
  REPLACE = 0x3c,
  NO_OP = 0x3d,
}

/** The ABI has no MPI_LB and MPI_UB, so they take two of the numbers that it leaves unused. */
export enum TypeHandle {
  DATATYPE_NULL = 0x200,
  AINT = 0x201,
  COUNT = 0x202,
  OFFSET = 0x203,
  PACKED = 0x207,
  SHORT = 0x208,
  INT = 0x209,
  LONG = 0x20a,
  LONG_LONG = 0x20b,
  UNSIGNED_SHORT = 0x20c,
  UNSIGNED = 0x20d,
  UNSIGNED_LONG = 0x20e,
  UNSIGNED_LONG_LONG = 0x20f,
  FLOAT = 0x210,
  C_FLOAT_COMPLEX = 0x212,
  CXX_FLOAT_COMPLEX = 0x213,
  DOUBLE = 0x214,
  C_DOUBLE_COMPLEX = 0x216,
  CXX_DOUBLE_COMPLEX = 0x217,
  LOGICAL = 0x218,
  INTEGER = 0x219,
  REAL = 0x21a,
  COMPLEX = 0x21b,
  DOUBLE_PRECISION = 0x21c,
  DOUBLE_COMPLEX = 0x21d,
  CHARACTER = 0x21e,
  LONG_DOUBLE = 0x220,
  C_LONG_DOUBLE_COMPLEX = 0x224,
  CXX_LONG_DOUBLE_COMPLEX = 0x225,
  FLOAT_INT = 0x228,
  DOUBLE_INT = 0x229,
  LONG_INT = 0x22a,
  "2INT" = 0x22b,
  SHORT_INT = 0x22c,
  LONG_DOUBLE_INT = 0x22d,
  "2REAL" = 0x230,
  "2DOUBLE_PRECISION" = 0x231,
  "2INTEGER" = 0x232,
  C_BOOL = 0x238,
  CXX_BOOL = 0x239,
  WCHAR = 0x23c,
  INT8_T = 0x240,
  UINT8_T = 0x241,
  CHAR = 0x243,
  SIGNED_CHAR = 0x244,
  UNSIGNED_CHAR = 0x245,
  BYTE = 0x247,
  INT16_T = 0x248,
  UINT16_T = 0x249,
  INT32_T = 0x250,
  UINT32_T = 0x251,
  INT64_T = 0x258,
  UINT64_T = 0x259,
  LOGICAL1 = 0x2c0,
  INTEGER1 = 0x2c1,
  LOGICAL2 = 0x2c8,
  INTEGER2 = 0x2c9,
  LOGICAL4 = 0x2d0,
  INTEGER4 = 0x2d1,
  REAL4 = 0x2d2,
  LOGICAL8 = 0x2d8,
  INTEGER8 = 0x2d9,
  REAL8 = 0x2da,
  COMPLEX8 = 0x2db,
  REAL16 = 0x2e2,
  COMPLEX16 = 0x2e3,
  COMPLEX32 = 0x2eb,
  LB = 0x204,
  UB = 0x205,
}

export enum ErrorClass {
  SUCCESS = 0,
  ERR_BUFFER = 1,
  ERR_COUNT = 2,
  ERR_TYPE = 3,
  ERR_TAG = 4,
  ERR_COMM = 5,
  ERR_RANK = 6,
  ERR_REQUEST = 7,
  ERR_ROOT = 8,
  ERR_GROUP = 9,
  ERR_OP = 10,
  ERR_TOPOLOGY = 11,
  ERR_DIMS = 12,
  ERR_ARG = 13,
  ERR_UNKNOWN = 14,
  ERR_TRUNCATE = 15,
  ERR_OTHER = 16,
  ERR_INTERN = 17,
  ERR_PENDING = 18,
  ERR_IN_STATUS = 19,
  ERR_ACCESS = 20,
  ERR_AMODE = 21,
  ERR_ASSERT = 22,
  ERR_BAD_FILE = 23,
  ERR_BASE = 24,
  ERR_CONVERSION = 25,
  ERR_DISP = 26,
  ERR_DUP_DATAREP = 27,
  ERR_FILE_EXISTS = 28,
  ERR_FILE_IN_USE = 29,
  ERR_FILE = 30,
  ERR_INFO_KEY = 31,
  ERR_INFO_NOKEY = 32,
  ERR_INFO_VALUE = 33,
  ERR_INFO = 34,
  ERR_IO = 35,
  ERR_KEYVAL = 36,
  ERR_LOCKTYPE = 37,
  ERR_NAME = 38,
  ERR_NO_MEM = 39,
  ERR_NOT_SAME = 40,
  ERR_NO_SPACE = 41,
  ERR_NO_SUCH_FILE = 42,
  ERR_PORT = 43,
  ERR_QUOTA = 44,
  ERR_READ_ONLY = 45,
  ERR_RMA_ATTACH = 46,
  ERR_RMA_CONFLICT = 47,
  ERR_RMA_RANGE = 48,
  ERR_RMA_SHARED = 49,
  ERR_RMA_SYNC = 50,
  ERR_SERVICE = 51,
  ERR_SIZE = 52,
  ERR_SPAWN = 53,
  ERR_UNSUPPORTED_DATAREP = 54,
  ERR_UNSUPPORTED_OPERATION = 55,
  ERR_WIN = 56,
  ERR_RMA_FLAVOR = 57,
  ERR_LASTCODE = 16383,
}

/** What stands in the place of a buffer, a status or weights. */
/* eslint-disable @typescript-eslint/no-duplicate-enum-values -- the ABI gives several names one value */
export enum SpecialAddress {
  BOTTOM = 0,
  IN_PLACE = 1,
  STATUS_IGNORE = 0,
  UNWEIGHTED = 10,
  WEIGHTS_EMPTY = 11,
}

export enum Limit {
  MAX_DATAREP_STRING = 128,
  MAX_ERROR_STRING = 512,
  MAX_INFO_KEY = 256,
  MAX_INFO_VAL = 1024,
  MAX_LIBRARY_VERSION_STRING = 8192,
  MAX_OBJECT_NAME = 128,
  MAX_PORT_NAME = 1024,
  MAX_PROCESSOR_NAME = 256,
  BSEND_OVERHEAD = 512,
}

export enum Sentinel {
  ANY_SOURCE = -1,
  ANY_TAG = -2,
  PROC_NULL = -3,
  ROOT = -4,
  UNDEFINED = -32766,
}

export enum WinAssert {
  MODE_NOCHECK = 1024,
  MODE_NOPRECEDE = 2048,
  MODE_NOPUT = 4096,
  MODE_NOSTORE = 8192,
  MODE_NOSUCCEED = 16384,
}

export enum ThreadLevel {
  THREAD_SINGLE = 0,
  THREAD_FUNNELED = 1024,
  THREAD_SERIALIZED = 2048,
  THREAD_MULTIPLE = 4096,
}

export enum Combiner {
  COMBINER_NAMED = 101,
  COMBINER_DUP = 102,
  COMBINER_CONTIGUOUS = 103,
  COMBINER_VECTOR = 104,
  COMBINER_HVECTOR = 105,
  COMBINER_INDEXED = 106,
  COMBINER_HINDEXED = 107,
  COMBINER_INDEXED_BLOCK = 108,
  COMBINER_HINDEXED_BLOCK = 109,
  COMBINER_STRUCT = 110,
  COMBINER_SUBARRAY = 111,
  COMBINER_DARRAY = 112,
  COMBINER_F90_REAL = 113,
  COMBINER_F90_COMPLEX = 114,
  COMBINER_F90_INTEGER = 115,
  COMBINER_RESIZED = 116,
}

/** The values of arguments and results that pick one of a few. */
export enum Choice {
  ORDER_C = 12,
  ORDER_FORTRAN = 15,
  DISTRIBUTE_NONE = 16,
  DISTRIBUTE_BLOCK = 17,
  DISTRIBUTE_CYCLIC = 18,
  DISTRIBUTE_DFLT_DARG = 19,
  TYPECLASS_INTEGER = 192,
  TYPECLASS_REAL = 193,
  TYPECLASS_COMPLEX = 194,
  IDENT = 201,
  CONGRUENT = 202,
  SIMILAR = 203,
  UNEQUAL = 204,
  CART = 211,
  GRAPH = 212,
  DIST_GRAPH = 213,
  COMM_TYPE_SHARED = 221,
  LOCK_EXCLUSIVE = 301,
  LOCK_SHARED = 302,
  WIN_FLAVOR_CREATE = 311,
  WIN_FLAVOR_ALLOCATE = 312,
  WIN_FLAVOR_DYNAMIC = 313,
  WIN_FLAVOR_SHARED = 314,
  WIN_UNIFIED = 321,
  WIN_SEPARATE = 322,
}

export enum AttributeKey {
  KEYVAL_INVALID = 0,
  TAG_UB = 501,
  IO = 502,
  HOST = 503,
  WTIME_IS_GLOBAL = 504,
  APPNUM = 505,
  LASTUSEDCODE = 506,
  UNIVERSE_SIZE = 507,
  WIN_BASE = 601,
  WIN_DISP_UNIT = 602,
  WIN_SIZE = 603,
  WIN_CREATE_FLAVOR = 604,
  WIN_MODEL = 605,
}
