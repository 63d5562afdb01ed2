// Users' include paths name this folder.
#include "../../guest/shmem/include/coarray.h"
