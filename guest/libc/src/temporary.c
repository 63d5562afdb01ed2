// Scratch files.
#include "internal.h"

enum { RANDOM_LETTERS = 6, ATTEMPTS = 100 };

// A call of the host costs as much for one byte as for many.
static unsigned char random_byte(void) {
  static unsigned char noise[256], next;
  if (next == 0) getentropy(noise, sizeof noise);
  return noise[next++];
}

// Tries names until `create` finds one that is free, and returns what that does.
static int with_new_name(char *pattern, int suffix, int (*create)(const char *, int), int flags) {
  int start = (int)strlen(pattern) - suffix - RANDOM_LETTERS;
  if (suffix < 0 || start < 0 || strspn(pattern + start, "X") < RANDOM_LETTERS) return failure(EINVAL);
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    for (int k = 0; k < RANDOM_LETTERS; k++)
      pattern[start + k] = "abcdefghijklmnopqrstuvwxyz012345"[random_byte() % 32];
    int result = create(pattern, flags);
    if (result >= 0 || errno != EEXIST) return result;
  }
  return -1;
}

// WASI has no modes. With O_EXCL and O_NOFOLLOW, the runtime lets only the owner read the file.
static int new_file(const char *path, int flags) { return open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | flags); }
static int new_folder(const char *path, int flags) { return mkdir(path, 0700); }
static int no_file(const char *path, int flags) { return access(path, F_OK) == 0 ? failure(EEXIST) : 0; }

WEAK int mkstemp(char *pattern) { return with_new_name(pattern, 0, new_file, 0); }
WEAK int mkstemps(char *pattern, int suffix) { return with_new_name(pattern, suffix, new_file, 0); }
WEAK int mkostemp(char *pattern, int flags) { return with_new_name(pattern, 0, new_file, flags); }
WEAK char *mkdtemp(char *pattern) { return with_new_name(pattern, 0, new_folder, 0) < 0 ? NULL : pattern; }

WEAK char *mktemp(char *pattern) {
  if (with_new_name(pattern, 0, no_file, 0) < 0) pattern[0] = 0;
  return pattern;
}

WEAK char *tmpnam(char *into) {
  static char name[sizeof P_tmpdir "/tmpXXXXXX"];
  return mktemp(strcpy(into ? into : name, P_tmpdir "/tmpXXXXXX"));
}

// Opens a file without a name for reading and writing. If `reader` is given, that gets a second descriptor of it.
static int nameless_file(int *reader) {
  char path[PATH_MAX];
  const char *folder = getenv("TMPDIR");
  snprintf(path, sizeof path, "%s/tmpXXXXXX", folder && folder[0] ? folder : P_tmpdir);
  int fd = mkstemp(path);
  if (fd < 0) return -1;
  if (reader != NULL) *reader = open(path, O_RDONLY);
  unlink(path);
  return fd;
}

WEAK FILE *tmpfile(void) {
  int fd = nameless_file(NULL);
  return fd < 0 ? NULL : fdopen(fd, "w+");
}

// Both ends belong to one thread, so a file serves: a read that would wait for ever finds the end instead.
WEAK int pipe(int fds[2]) {
  fds[1] = nameless_file(&fds[0]);
  return fds[1] < 0 || fds[0] < 0 ? -1 : 0;
}
