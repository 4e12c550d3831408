// Calls that Glibc declares only under _GNU_SOURCE, as macros, or with types that differ among releases.
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/types.h>

// A socket that does not block.
int locationd_socket(int family, bool is_datagram);
int locationd_accept(int listener);
bool locationd_peer(int socket, uid_t *user, gid_t *group);
// Returns how many supplementary groups the peer has, or -1 if there are more than `capacity`.
int locationd_peer_groups(int socket, gid_t *groups, int capacity);
// Zero for a process of a namespace that we cannot see.
pid_t locationd_peer_process(int socket);
// Kernels before 6.5 cannot tell, and then it is false.
bool locationd_peer_has_ended(int socket);
// The next folder in a DIR, other than `.` and `..`, or NULL.
const char *locationd_next_folder(void *folder);
// `address` is a socket address of IPv4 or IPv6.
bool locationd_is_multicast(const void *address);
// Joins on every interface. Returns 0 if the socket is then a member on any, else the error.
int locationd_join_group(int socket, const void *address, unsigned length);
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

// Any thread may call these. A name must be freed, and is NULL if there is none; a number is then -1.
char *locationd_user_name(uid_t user);
char *locationd_group_name(gid_t group);
int64_t locationd_user_named(const char *name);
int64_t locationd_group_named(const char *name);

// Gives free heap back to the system.
void locationd_trim_heap(void);

// Has large blocks always go back to the system when they are freed. By itself, malloc learns to keep them.
void locationd_map_large_blocks(void);
