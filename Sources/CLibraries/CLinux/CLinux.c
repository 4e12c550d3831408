#define _GNU_SOURCE
#include "CLinux.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

int locationd_socket(int family, bool is_datagram) {
    return socket(family, (is_datagram ? SOCK_DGRAM : SOCK_STREAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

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

pid_t locationd_peer_process(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ? 0 : peer.pid;
}

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77
#endif

bool locationd_peer_has_ended(int socket) {
    struct pollfd process = {.events = POLLIN};
    socklen_t size = sizeof process.fd;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERPIDFD, &process.fd, &size) < 0) return errno != ENOPROTOOPT;
    bool has_ended = poll(&process, 1, 0) != 0;
    close(process.fd);
    return has_ended;
}

const char *locationd_next_folder(void *folder) {
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_type == DT_DIR && entry->d_name[0] != '.') return entry->d_name;
    }
    return NULL;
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

void locationd_map_large_blocks(void) { mallopt(M_MMAP_THRESHOLD, 128 << 10); }
