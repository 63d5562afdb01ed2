// Who and where an image is.
#include "internal.h"

#include <coarray.h>
#include <sys/utsname.h>
#include <time.h>

WEAK int gethostname(char *into, size_t room) {
  const char *name = getenv("COARRAY_HOSTNAME") ?: "localhost";
  strncpy(into, name, room);
  return strlen(name) < room ? 0 : failure(ENAMETOOLONG);
}

WEAK int uname(struct utsname *system) {
  *system = (struct utsname){.sysname = "wasi", .release = "0.1", .version = "0.1", .machine = "wasm32"};
  gethostname(system->nodename, sizeof system->nodename - 1);
  return 0;
}

// Programs name files and seed generators by it, so it differs between images and between runs.
WEAK pid_t getpid(void) {
  static pid_t pid;
  if (pid == 0) {
    unsigned noise;
    getentropy(&noise, sizeof noise);
    pid = (1 + noise % 1000) * coarray_num_images(COARRAY_INITIAL_TEAM) + coarray_this_image(COARRAY_INITIAL_TEAM) + 1;
  }
  return pid;
}

// WASI has no users. This is the number of the user "nobody".
enum { NOBODY = 65534 };

WEAK pid_t getppid(void) { return 1; }
WEAK uid_t getuid(void) { return NOBODY; }
WEAK uid_t geteuid(void) { return NOBODY; }
WEAK gid_t getgid(void) { return NOBODY; }
WEAK gid_t getegid(void) { return NOBODY; }
WEAK char *getlogin(void) { return getenv("LOGNAME"); }
