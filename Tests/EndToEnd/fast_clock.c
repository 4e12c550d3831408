// Preloaded, this makes a program's uptime and its timers run $CLOCK_RATE times as fast, and with $SYNC_LOG names each
// file that it syncs there.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static const int64_t BILLION = 1000000000;
static int64_t rate = 1, start;
static int sync_log = -1;

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * BILLION + time.tv_nsec; }
static struct timespec from_nanoseconds(int64_t count) { return (struct timespec){count / BILLION, count % BILLION}; }

__attribute__((constructor)) static void set_up(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_BOOTTIME, &now);
    start = nanoseconds(now);
    if (getenv("CLOCK_RATE")) rate = atoi(getenv("CLOCK_RATE"));
    if (getenv("SYNC_LOG")) sync_log = open(getenv("SYNC_LOG"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_BOOTTIME) *time = from_nanoseconds(start + (nanoseconds(*time) - start) * rate);
    return status;
}

// The daemon's timers are all deadlines on CLOCK_BOOTTIME.
int timerfd_settime(int timer, int flags, const struct itimerspec *wanted, struct itimerspec *old) {
    struct itimerspec real = *wanted;
    if (nanoseconds(real.it_value) > start) {
        real.it_value = from_nanoseconds(start + (nanoseconds(real.it_value) - start + rate - 1) / rate);
    }
    return syscall(SYS_timerfd_settime, timer, flags, &real, old);
}

static int note(long call, int file) {
    char link[64], path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, path, sizeof path);
    if (sync_log >= 0 && length > 0) dprintf(sync_log, "%.*s\n", (int)length, path);
    return syscall(call, file);
}

int fsync(int file) { return note(SYS_fsync, file); }
int fdatasync(int file) { return note(SYS_fdatasync, file); }
