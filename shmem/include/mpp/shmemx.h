#include "../shmemx.h"
