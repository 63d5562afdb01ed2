// Users' include paths name this folder.
#include "../../guest/shmem/include/shmemx.h"
