#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <termios.h>

#include "CLinux.h"

bool locationd_is_exclusive(int terminal) {
    int exclusive = 0;
    return ioctl(terminal, TIOCGEXCL, &exclusive) == 0 && exclusive;
}

bool locationd_set_exclusive(int terminal, bool is_on) { return ioctl(terminal, is_on ? TIOCEXCL : TIOCNXCL) == 0; }

bool locationd_is_pseudo_terminal(dev_t device) { return major(device) >= 136 && major(device) <= 143; }

void locationd_make_raw(int terminal) {
    struct termios settings;
    if (tcgetattr(terminal, &settings) != 0) return;
    cfmakeraw(&settings);
    settings.c_cflag = (settings.c_cflag & ~(CSTOPB | CRTSCTS)) | CLOCAL | CREAD;
    // Flow control would write to the port.
    settings.c_iflag &= ~IXOFF;
    tcsetattr(terminal, TCSANOW, &settings);
    // Whatever waited in the port is of unknown age.
    tcflush(terminal, TCIFLUSH);
}

void locationd_set_baud(int terminal, int baud) {
    // Before glibc 2.42 these constants are codes, and from then on the rates themselves.
    static const struct {
        int baud;
        speed_t speed;
    } rates[] = {
        {4800, B4800},     {9600, B9600},     {19200, B19200},   {38400, B38400},   {57600, B57600},
        {115200, B115200}, {230400, B230400}, {460800, B460800}, {921600, B921600},
    };
    struct termios settings;
    if (tcgetattr(terminal, &settings) != 0) return;
    for (size_t index = 0; index < sizeof rates / sizeof *rates; index++) {
        if (rates[index].baud == baud) cfsetspeed(&settings, rates[index].speed);
    }
    tcsetattr(terminal, TCSANOW, &settings);
}
