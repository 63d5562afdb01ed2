// wasi-libc cannot call a main with three parameters. The linker takes this file only for a program that has one.
#include <unistd.h>

extern char **environ;
int main_with_environment(int argc, char **argv, char **envp) __asm__("main");

int __main_argc_argv(int argc, char **argv) { return main_with_environment(argc, argv, environ); }
