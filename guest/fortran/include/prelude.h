// What the C that the plugin prints takes for granted. The operands of these macros have no side effects.
#include "closure.h"
#include "layout.h"
#include "short-copies.h"

typedef char *ptr;

#define INTEGERS(bits, type)                \
  typedef signed type i##bits;              \
  typedef unsigned type u##bits;            \
  typedef struct { i##bits value, overflowed; } ci##bits; \
  typedef struct { u##bits value, overflowed; } cu##bits;
INTEGERS(8, char)
INTEGERS(16, short)
INTEGERS(32, int)
INTEGERS(64, long long)
INTEGERS(128, __int128)

#define REALS(bits, type) \
  typedef type f##bits;   \
  typedef _Complex type cf##bits;
REALS(32, float)
REALS(64, double)
REALS(128, long double)

#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")
#define KEEP_LOOP_SCALAR() __asm__ volatile("")

// For -ftrapv.
#define TRAPPING(operation, type, a, b) \
  ({ type exact; if (__builtin_##operation##_overflow(a, b, &exact)) integer_overflow(); exact; })
// Clang would merge calls that do not return, and so lose their lines.
__attribute__((nomerge)) void integer_overflow(void) __asm__("_coarray_integer_overflow");

// If one of two reals is not negative, their bits have the same order. Clang vectorises a running maximum of integers,
// and not one of reals.
#define MAX_OF_BITS(bits, a, b) \
  __builtin_bit_cast(f##bits, __builtin_elementwise_max(__builtin_bit_cast(i##bits, a), __builtin_bit_cast(i##bits, b)))

#define FLOOR_DIV(a, b) (a / b - (a % b != 0 && (a < 0) != (b < 0)))
#define CEIL_DIV(a, b) (a / b + (a % b != 0 && (a < 0) == (b < 0)))
#define FLOOR_MOD(a, b) (a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0))
#define ROTATE_LEFT(bits, a, by) ((u##bits)a << (by & (bits - 1)) | (u##bits)a >> (-(by) & (bits - 1)))

// GCC's internal functions. The first argument is the type of the result.
#define CHECKED(operation, type, a, b) \
  ({ type checked; checked.overflowed = __builtin_##operation##_overflow(a, b, &checked.value); checked; })
#define IFN_ADD_OVERFLOW(type, a, b) CHECKED(add, type, a, b)
#define IFN_SUB_OVERFLOW(type, a, b) CHECKED(sub, type, a, b)
#define IFN_MUL_OVERFLOW(type, a, b) CHECKED(mul, type, a, b)
// For OpenMP, on an image's one thread. It gives the old value, and whether that was replaced.
#define IFN_ATOMIC_COMPARE_EXCHANGE(type, at, expected, desired, ...) \
  ({ type found; __auto_type place = (__typeof__(found.value) *)at; found.value = *place; \
     if ((found.overflowed = *place == (__typeof__(found.value))expected)) *place = desired; found; })
#define IFN_BUILTIN_EXPECT(type, a, ...) a
// It guards the loops that one was split into, by a test that their arrays do not overlap.
#define IFN_LOOP_DIST_ALIAS(type, loop, are_apart) are_apart
#define IFN_COPYSIGN(type, a, b) __builtin_elementwise_copysign(a, b)
#define IFN_SQRT(type, a) __builtin_elementwise_sqrt(a)
#define IFN_RSQRT(type, a) (1 / __builtin_elementwise_sqrt(a))
#define IFN_FMIN(type, a, b) __builtin_elementwise_min(a, b)
#define IFN_FMAX(type, a, b) __builtin_elementwise_max(a, b)
#define UNSIGNED(a) ((unsigned _BitInt(8 * sizeof(a)))a)
#define IFN_POPCOUNT(type, a, ...) __builtin_popcountg(UNSIGNED(a))
#define IFN_PARITY(type, a) (__builtin_popcountg(UNSIGNED(a)) & 1)
#define IFN_CLZ(type, a, ...) __builtin_clzg(UNSIGNED(a) __VA_OPT__(, ) __VA_ARGS__)
#define IFN_CTZ(type, a, ...) __builtin_ctzg(UNSIGNED(a) __VA_OPT__(, ) __VA_ARGS__)

// GCC's built-in functions that neither clang nor the C library has.
ptr save_stack(void) __asm__("llvm.stacksave.p0");
void restore_stack(ptr) __asm__("llvm.stackrestore.p0");
#define __builtin_stack_save save_stack
#define __builtin_stack_restore restore_stack
#define __builtin_alloca_with_align(bytes, alignment) __builtin_alloca(bytes)
#define __builtin_adjust_trampoline(room) ((struct trampoline *)room)->passed
#define __builtin_dwarf_cfa(level) 0
#define __builtin_memcmp_eq __builtin_memcmp
#define __builtin_cexpif(x) (cf32){__builtin_cosf(x), __builtin_sinf(x)}
#define __builtin_cexpi(x) (cf64){__builtin_cos(x), __builtin_sin(x)}
#define __builtin_cexpil(x) (cf128){__builtin_cosl(x), __builtin_sinl(x)}
#define __builtin_iroundl __builtin_lroundl
#define __builtin_iseqsig(a, b) (a == b)

// NINT and ANINT, which would be calls. The number just below a half takes ties, and nothing less, away from zero.
#define __builtin_roundf(x) __builtin_truncf(x + __builtin_copysignf(0x1.fffffep-2f, x))
#define __builtin_round(x) __builtin_trunc(x + __builtin_copysign(0x1.fffffffffffffp-2, x))
#define __builtin_iroundf(x) (i32)__builtin_roundf(x)
#define __builtin_iround(x) (i32)__builtin_round(x)
#define __builtin_lroundf __builtin_iroundf
#define __builtin_lround __builtin_iround
#define __builtin_llroundf(x) (i64)__builtin_roundf(x)
#define __builtin_llround(x) (i64)__builtin_round(x)

// A complex argument would go through memory. The C library's cexp is left the results that are near overflow.
#define __builtin_cabsf(z) __builtin_hypotf(__real__ z, __imag__ z)
#define __builtin_cabs(z) __builtin_hypot(__real__ z, __imag__ z)
cf32 whole_cexpf(cf32) __asm__("cexpf");
cf64 whole_cexp(cf64) __asm__("cexp");
#define CEXP(suffix, limit, z)                                                                           \
  (__builtin_elementwise_abs(__real__ z) < limit ? __builtin_exp##suffix(__real__ z) * __builtin_cexpi##suffix(__imag__ z) \
                                                 : whole_cexp##suffix(z))
#define __builtin_cexpf(z) CEXP(f, 80, z)
#define __builtin_cexp(z) CEXP(, 700, z)

// Without optimisation, only a macro can tell that a size is constant.
#define UNLESS_CONSTANT(bytes, quick, plain, ...) \
  (__builtin_constant_p(bytes) ? plain(__VA_ARGS__, bytes) : quick(__VA_ARGS__, bytes))
#define __builtin_memcpy(to, from, bytes) UNLESS_CONSTANT(bytes, quick_memmove, __builtin_memcpy, to, from)
#define __builtin_memmove(to, from, bytes) UNLESS_CONSTANT(bytes, quick_memmove, __builtin_memmove, to, from)
#define __builtin_memset(to, byte, bytes) UNLESS_CONSTANT(bytes, quick_memset, __builtin_memset, to, byte)
