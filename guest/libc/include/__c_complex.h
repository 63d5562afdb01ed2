// This folder is searched after libc++'s, so from here the next header of that name is wasi-libc's.
#include_next <complex.h>
