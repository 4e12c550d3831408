// Preloaded, this kills the process in place of write number $KILL_AT_WRITE to a file, as SQLite makes them.
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite64(int file, const void *bytes, size_t count, off_t offset) {
    static int writes;
    if (++writes == atoi(getenv("KILL_AT_WRITE"))) raise(SIGKILL);
    return syscall(SYS_pwrite64, file, bytes, count, offset);
}
