#define _GNU_SOURCE
#include "CLinux.h"

#include <fcntl.h>
#include <malloc.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

int locationd_accept(int listener) { return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC); }

bool locationd_peer(int socket, uid_t *user, gid_t *group) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) return false;
    *user = peer.uid;
    *group = peer.gid;
    return true;
}

int locationd_peer_groups(int socket, gid_t *groups, int capacity) {
    socklen_t size = capacity * sizeof *groups;
    return getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0 ? -1 : (int)(size / sizeof *groups);
}

int locationd_pipe(int *ends) { return pipe2(ends, O_CLOEXEC); }

uint64_t locationd_raise_descriptor_limit(uint64_t wanted) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

void locationd_trim_heap(void) { malloc_trim(0); }
