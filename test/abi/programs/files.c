// Files as a native program sees them: gcc's build of this passes too. The argument is an empty folder, by its real
// and absolute path, outside the working folder. The working folder has a pipe called "fifo", which brings "piped".
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? 0 : printf("line %d: %s (%s)\n", __LINE__, #condition, strerror(errno)))
#define FAILS(call, code) CHECK((errno = 0, (call) == -1 && errno == code))

static const char *outside;
static struct stat s;

static char *there(const char *name) {
  char *path;
  asprintf(&path, "%s/%s", outside, name);
  return path;
}

static void write_text(const char *path, const char *mode, const char *text) {
  FILE *file = fopen(path, mode);
  CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int holds(const char *path, const char *text) {
  char found[64] = "";
  FILE *file = fopen(path, "r");
  return file != NULL && fread(found, 1, 63, file) == strlen(text) && fclose(file) == 0 && strcmp(found, text) == 0;
}

static void paths(void) {
  char start[PATH_MAX];
  struct statvfs system;
  CHECK(statvfs(".", &system) == 0 && system.f_bsize > 0);
  FAILS(statvfs("none", &system), ENOENT);
  sync();
  CHECK(getcwd(start, sizeof start) != NULL && strcmp(start, realpath(".", NULL)) == 0);
  CHECK(getcwd(start, 2) == NULL && errno == ERANGE);
  write_text(there("a"), "w", "outside");
  // Without its first slash, the path is one inside the working folder.
  CHECK(holds(there("a"), "outside") && !holds(there("a") + 1, "outside"));
  FAILS(open("", O_RDONLY), ENOENT);
  FAILS(open(there("a/b"), O_RDONLY), ENOTDIR);
  FAILS(open(there("a"), O_CREAT | O_EXCL | O_WRONLY, 0600), EEXIST);
  FAILS(open(outside, O_WRONLY), EISDIR);
  FAILS(chdir(there("a")), ENOTDIR);

  CHECK(mkdir(there("d"), 0700) == 0 && mkdir(there("d/e"), 0700) == 0 && symlink("d/e", there("link")) == 0);
  write_text(there("d/größe\xff"), "w", "beside e");
  CHECK(holds(there("link/../größe\xff"), "beside e"));
  CHECK(chdir(there("link")) == 0 && strcmp(getcwd(NULL, 0), there("d/e")) == 0 && holds("../../a", "outside"));
  CHECK(chdir("..") == 0 && strcmp(getcwd(NULL, 0), there("d")) == 0);
  CHECK(strcmp(realpath(".././/link/", NULL), there("d/e")) == 0 && realpath("none", NULL) == NULL);
  CHECK(chdir("/..") == 0 && strcmp(getcwd(NULL, 0), "/") == 0 && holds(there("a") + 1, "outside"));
  CHECK(chdir(start) == 0);

  char target[8] = "";
  CHECK(readlink(there("link"), target, 7) == 3 && strcmp(target, "d/e") == 0);
  CHECK(lstat(there("link"), &s) == 0 && S_ISLNK(s.st_mode) && stat(there("link"), &s) == 0 && S_ISDIR(s.st_mode));
  CHECK(symlink(there("loop"), there("loop")) == 0);
  FAILS(open(there("loop"), O_RDONLY), ELOOP);
  CHECK(link(there("a"), there("b")) == 0 && stat(there("b"), &s) == 0 && s.st_nlink == 2);
  CHECK(rename(there("b"), there("d/c")) == 0 && holds(there("d/c"), "outside") && access(there("b"), F_OK) == -1);
  FAILS(rmdir(there("d")), ENOTEMPTY);
  int folder = open(there("d"), O_RDONLY | O_DIRECTORY);
  CHECK(fstatat(folder, "c", &s, 0) == 0 && s.st_size == 7 && unlinkat(folder, "c", 0) == 0 && close(folder) == 0);
}

static void listing(void) {
  char name[32];
  for (int k = 1; k <= 300; k++) sprintf(name, "d/e/entry number %d", k), write_text(there(name), "w", "");
  DIR *folder = opendir(there("d/e"));
  int sum = 0, folders = 0;
  for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    if (entry->d_type == DT_DIR) folders++;
    else sum += atoi(entry->d_name + 13), CHECK(unlinkat(dirfd(folder), entry->d_name, 0) == 0);
  }
  CHECK(sum == 300 * 301 / 2 && folders == 2 && closedir(folder) == 0 && remove(there("d/e")) == 0);
}

static void positions(void) {
  char text[8] = "";
  int fd = open(there("f"), O_RDWR | O_CREAT, 0600);
  CHECK(write(fd, "abcdefg", 7) == 7 && fstat(fd, &s) == 0 && s.st_size == 7 && S_ISREG(s.st_mode));
  CHECK(labs((long)(s.st_mtime - time(NULL))) < 600);
  CHECK(lseek(fd, -3, SEEK_END) == 4 && read(fd, text, 7) == 3 && strcmp(text, "efg") == 0);
  CHECK(pwrite(fd, "X", 1, 1) == 1 && pread(fd, text, 3, 0) == 3 && strcmp(text, "aXc") == 0);
  CHECK(lseek(fd, 0, SEEK_CUR) == 7);
  FAILS(lseek(fd, -8, SEEK_CUR), EINVAL);
  CHECK(lseek(fd, 5LL << 30, SEEK_SET) == 5LL << 30 && write(fd, "", 1) == 1 && lseek(fd, 0, SEEK_END) > 5LL << 30);
  CHECK(ftruncate(fd, 2) == 0 && fsync(fd) == 0 && holds(there("f"), "aX"));
  write_text(there("f"), "a", "+");
  CHECK(lseek(fd, 0, SEEK_SET) == 0 && fcntl(fd, F_SETFL, O_APPEND) == 0 && write(fd, "!", 1) == 1);
  CHECK(holds(there("f"), "aX+!") && truncate(there("f"), 3) == 0);
  struct timespec times[] = {{1000, 0}, {2000, 0}};
  CHECK(futimens(fd, times) == 0 && stat(there("f"), &s) == 0 && s.st_atime == 1000 && s.st_mtime == 2000);
  int reader = open(there("f"), O_RDONLY);
  FAILS(write(reader, "x", 1), EBADF);
  CHECK(unlink(there("f")) == 0 && read(reader, text, 3) == 3 && strcmp(text, "aX+") == 0 && close(fd) == 0);
  FAILS(close(fd), EBADF);
}

static void scratch_and_pipes(void) {
  char text[8] = "", *pattern = there("tXXXXXX");
  FILE *file = tmpfile();
  CHECK(fputs("kept", file) >= 0 && (rewind(file), fgets(text, 8, file)) && strcmp(text, "kept") == 0);
  CHECK(write(mkstemp(pattern), "t", 1) == 1 && holds(pattern, "t") && mkdtemp(there("tXXXXXX")) != NULL);
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], "sent", 4) == 4 && read(ends[0], text, 7) == 4 && strcmp(text, "sent") == 0);
  int fifo = open("fifo", O_RDONLY);
  CHECK(read(fifo, text, 7) == 5 && strcmp(text, "piped") == 0 && fstat(fifo, &s) == 0 && S_ISFIFO(s.st_mode));
  FAILS(lseek(fifo, 0, SEEK_SET), ESPIPE);
  CHECK(holds("/dev/stdin", "typed") && holds("/dev/null", "") && !isatty(open("/dev/null", O_WRONLY)));

  fflush(stdout);
  int saved = dup(1), fd = open(there("log"), O_WRONLY | O_CREAT, 0600);
  int redirected = dup2(fd, 1) == 1 && close(fd) == 0 && write(1, "logged", 6) == 6;
  CHECK(dup2(saved, 1) == 1 && redirected && holds(there("log"), "logged"));
}

int main(int argc, char **argv) {
  outside = argv[1];
  paths();
  listing();
  positions();
  scratch_and_pipes();
  fflush(stdout);
  write_text("/dev/stdout", "a", "done\n");
}
