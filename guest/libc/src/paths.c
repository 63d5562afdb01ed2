// wasi-libc drops the leading slash of a path, and takes the working folder to be the root. The runtime takes absolute
// paths, so this passes them on whole. Every program is linked with this file.
#include "internal.h"

#include <wasi/api.h>

// The runtime pre-opens the first working folder twice, the second time under its absolute name.
enum { FIRST_FOLDER = 4, MOST_LINKS = 40 };

// Absolute, without links, and without a final slash: the root is "".
static char working[PATH_MAX];

// Null, with errno set, in a page.
static const char *working_folder(void) {
  static int known;
  if (known) return working;
  if (__wasi_fd_prestat_dir_name(FIRST_FOLDER, (uint8_t *)working, PATH_MAX - 1) != 0) return errno = ENOENT, NULL;
  if (strcmp(working, "/") == 0) working[0] = 0;
  known = 1;
  return working;
}

// The hook through which wasi-libc finds the folder to which a path is relative.
int __wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **buffer, size_t *room, int may_grow) {
  const char *folder = working_folder();
  if (folder == NULL) return -1;
  size_t needed = strlen(folder) + strlen(path) + 2;
  if (needed > *room) {
    char *larger = may_grow ? realloc(*buffer, needed) : NULL;
    if (larger == NULL) return failure(may_grow ? ENOMEM : ERANGE);
    *buffer = larger;
    *room = needed;
  }
  strcpy(path[0] == '/' || path[0] == 0 ? *buffer : stpcpy(stpcpy(*buffer, folder), "/"), path);
  *prefix = "";
  return FIRST_FOLDER;
}

// Follows `path` from `at`, which has the form of `working`, and leaves `at` where it leads.
static int follow(char *at, const char *path, int *links) {
  if (path[0] == '/') at[0] = 0;
  for (size_t length; path += strspn(path, "/"), (length = strcspn(path, "/")) > 0; path += length) {
    size_t end = strlen(at);
    if (end + length + 2 > PATH_MAX) return failure(ENAMETOOLONG);
    at[end] = '/';
    *(char *)mempcpy(at + end + 1, path, length) = 0;
    struct stat found;
    if (lstat(at, &found) != 0) return -1;
    if (length <= 2 && strncmp(path, "..", length) == 0) {
      at[end] = 0;
      if (length == 2 && end > 0) *strrchr(at, '/') = 0;
    } else if (S_ISLNK(found.st_mode)) {
      char target[PATH_MAX] = "";
      if (++*links > MOST_LINKS) return failure(ELOOP);
      if (readlink(at, target, PATH_MAX - 1) < 0) return -1;
      at[end] = 0;
      if (follow(at, target, links) != 0) return -1;
    }
  }
  return 0;
}

static char *deliver(const char *path, char *into, size_t room) {
  if (path[0] == 0) path = "/";
  if (room > 0 ? strlen(path) >= room : into != NULL) return errno = ERANGE, NULL;
  return into == NULL ? strdup(path) : strcpy(into, path);
}

static int resolve(const char *path, char *into, struct stat *found) {
  return stat(path, found) != 0 ? -1 : follow(strcpy(into, working), path, &(int){0});
}

WEAK char *realpath(const char *restrict path, char *restrict resolved) {
  char real[PATH_MAX];
  return resolve(path, real, &(struct stat){0}) == 0 ? deliver(real, resolved, PATH_MAX) : NULL;
}

WEAK char *getcwd(char *into, size_t room) { return working_folder() ? deliver(working, into, room) : NULL; }

WEAK int chdir(const char *path) {
  char real[PATH_MAX];
  struct stat found;
  if (resolve(path, real, &found) != 0) return -1;
  if (!S_ISDIR(found.st_mode)) return failure(ENOTDIR);
  strcpy(working, real);
  return 0;
}
