#define _GNU_SOURCE
#include "CLinux.h"

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <stddef.h>
#include <sys/mman.h>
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

static int unmap_read_only_pages(struct dl_phdr_info *object, size_t size, void *context) {
    ElfW(Addr) page = sysconf(_SC_PAGESIZE);
    for (int index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W) continue;
        ElfW(Addr) start = object->dlpi_addr + segment->p_vaddr;
        ElfW(Addr) first = (start + page - 1) / page * page, end = (start + segment->p_filesz) / page * page;
        if (first < end) madvise((void *)first, end - first, MADV_DONTNEED);
    }
    return 0;
}

void locationd_release_startup_memory(void) {
    malloc_trim(0);
    dl_iterate_phdr(unmap_read_only_pages, NULL);
}
