// wasi-libc is built for one thread, so its errno is an ordinary variable. Its own header calls it thread-local.
#pragma once

#ifdef __cplusplus
extern "C" int errno;
#else
extern int errno;
#endif
#define errno errno
