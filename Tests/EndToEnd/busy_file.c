// Preloaded, this makes a read of a file that holds "busy" fail as an IIO channel's does while its buffer is on.
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t read(int file, void *buffer, size_t size) {
    ssize_t count = syscall(SYS_read, file, buffer, size);
    if (count != 5 || memcmp(buffer, "busy\n", 5) != 0) return count;
    errno = EBUSY;
    return -1;
}
