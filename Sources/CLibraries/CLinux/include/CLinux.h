// Calls that Glibc declares only under _GNU_SOURCE, or as macros.
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/types.h>

int locationd_accept(int listener);
bool locationd_peer(int socket, uid_t *user, gid_t *group);
// Returns how many supplementary groups the peer has, or -1 if there are more than `capacity`.
int locationd_peer_groups(int socket, gid_t *groups, int capacity);
bool locationd_is_exclusive(int terminal);
bool locationd_is_pseudo_terminal(dev_t device);
int locationd_pipe(int *ends);

// Gives back free heap, and unmaps the code and tables that only linking and starting have touched.
void locationd_release_startup_memory(void);
