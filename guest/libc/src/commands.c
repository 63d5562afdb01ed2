// Commands, which the host's shell runs.
#include "internal.h"

#include <coarray.h>

extern char **environ;

// A null command asks whether there is a shell.
WEAK int system(const char *command) {
  if (command == NULL) return system(":") == 0;
  char folder[PATH_MAX];
  if (getcwd(folder, sizeof folder) == NULL) return failure(ENOSYS);
  size_t bytes = 0;
  for (char **entry = environ; entry && *entry; entry++) bytes += strlen(*entry) + 1;
  char *environment = malloc(bytes + 1), *end = environment;
  if (environment == NULL) return -1;
  for (char **entry = environ; entry && *entry; entry++) end = stpcpy(end, *entry) + 1;
  int status = coarray_run_command(command, strlen(command), folder, strlen(folder), environment, bytes);
  free(environment);
  return status < 0 ? failure(ENOSYS) : status;
}
