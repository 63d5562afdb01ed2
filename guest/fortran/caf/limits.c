// The errors of integers that are too large.
#include "caf.h"

int PLUGIN(narrow)(int64_t value) {
  if (value != (int32_t)value)
    fatal("%lld is too large for a bound, a subscript or a length, which has 32 bits", value);
  return value;
}

/** Whether an ALLOCATE can have these bounds. If it can, the stat is left for the statement itself to set. */
int PLUGIN(fits)(int64_t lower, int64_t upper, STATUS_PARAMETERS) {
  if (lower == (int32_t)lower && upper == (int32_t)upper && upper - lower < INT32_MAX) return true;
  USE_STATUS;
  report_error(COARRAY_OUT_OF_MEMORY, status,
               "cannot allocate the bounds %lld:%lld: a bound and an extent have 32 bits", lower, upper);
  return false;
}

/** The elements of an automatic array so far. A count that is too large stays just so. */
int64_t PLUGIN(times_extent)(int64_t count, int64_t lower, int64_t upper) {
  return upper < lower ? 0 : MIN(count * MIN(upper - lower + 1, 1ll << 31), 1ll << 31);
}

void PLUGIN(check_size)(int64_t count, size_t size) {
  if (count > INT32_MAX || count * size > SIZE_MAX) fatal("the automatic array is too large: a size has 32 bits");
}

/** For -ftrapv. */
void PLUGIN(integer_overflow)(void) { fatal("integer overflow"); }
