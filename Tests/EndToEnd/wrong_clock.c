// Preloaded, this makes CLOCK_REALTIME wrong by the seconds in the file $WRONG_CLOCK.
// libfaketime would also move timerfd's deadlines on CLOCK_BOOTTIME, which setting a real clock does not.
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    FILE *file = clock == CLOCK_REALTIME ? fopen(getenv("WRONG_CLOCK"), "re") : NULL;
    if (!file) return status;
    long seconds;
    if (fscanf(file, "%ld", &seconds) == 1) time->tv_sec += seconds;
    fclose(file);
    return status;
}
