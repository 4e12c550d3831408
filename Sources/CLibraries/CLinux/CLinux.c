#define _GNU_SOURCE
#include "CLinux.h"

#include <malloc.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>

int locationd_accept(int listener) { return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC); }

bool locationd_peer(int socket, uid_t *user, gid_t *group) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) return false;
    *user = peer.uid;
    *group = peer.gid;
    return true;
}

bool locationd_is_exclusive(int terminal) {
    int exclusive = 0;
    return ioctl(terminal, TIOCGEXCL, &exclusive) == 0 && exclusive;
}

bool locationd_is_pseudo_terminal(dev_t device) { return major(device) >= 136 && major(device) <= 143; }

void locationd_release_free_memory(void) { malloc_trim(0); }
