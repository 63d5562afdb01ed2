// Linux's older form of statvfs, which has the same fields in use.
#pragma once
#include <sys/statvfs.h>

#define statfs statvfs
