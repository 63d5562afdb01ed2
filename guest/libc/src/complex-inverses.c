// The complex logarithm and inverse functions. wasi-libc's lose digits near 0, near 1 and far out. These follow Kahan's
// formulas, once for each precision.
#include "internal.h"

#include <complex.h>
#include <float.h>
#include <math.h>

#define real double
#define F(name) name
#define EPSILON DBL_EPSILON
#include "complex-inverses.h"

#define real long double
#define F(name) name##l
#define EPSILON LDBL_EPSILON
#include "complex-inverses.h"

#define IN_DOUBLES(name) \
  WEAK _Complex float name##f(_Complex float z) { return name(z); }
IN_DOUBLES(clog)
IN_DOUBLES(casin)
IN_DOUBLES(cacos)
IN_DOUBLES(catan)
IN_DOUBLES(casinh)
IN_DOUBLES(cacosh)
IN_DOUBLES(catanh)
