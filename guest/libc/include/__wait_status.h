// The parts of what `system` and `wait` give. POSIX has them in both <stdlib.h> and <sys/wait.h>.
#pragma once

#define WEXITSTATUS(status) (((status) >> 8) & 255)
#define WTERMSIG(status) ((status) & 127)
#define WIFEXITED(status) (WTERMSIG(status) == 0)
#define WIFSIGNALED(status) (WTERMSIG(status) != 0)
