// Calls that Glibc declares only under _GNU_SOURCE, as macros, or with types that differ among releases.
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/types.h>

int locationd_accept(int listener);
bool locationd_peer(int socket, uid_t *user, gid_t *group);
// Returns how many supplementary groups the peer has, or -1 if there are more than `capacity`.
int locationd_peer_groups(int socket, gid_t *groups, int capacity);
int locationd_pipe(int *ends);
// Returns how many descriptors the process may now have.
uint64_t locationd_raise_descriptor_limit(uint64_t wanted);

bool locationd_is_exclusive(int terminal);
bool locationd_set_exclusive(int terminal, bool is_on);
bool locationd_is_pseudo_terminal(dev_t device);
// Eight data bits, one stop bit and no flow control, with nothing left over from before.
void locationd_make_raw(int terminal);
// Ignores a rate that receivers do not use.
void locationd_set_baud(int terminal, int baud);

// Gives back free heap, and unmaps the code and tables that only linking and starting have touched.
void locationd_release_startup_memory(void);
