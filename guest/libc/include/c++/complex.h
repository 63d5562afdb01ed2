// g++ gives C's complex functions beside those of C++, and libc++ does not.
#pragma once
#include_next <complex.h>

#if defined(__cplusplus) && !defined(__STRICT_ANSI__)
#include <__c_complex.h>
#undef complex
#endif
