#define _GNU_SOURCE
#include <errno.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>

#include "CLinux.h"

bool locationd_is_multicast(const void *address) {
    const struct sockaddr_in *four = address;
    const struct sockaddr_in6 *six = address;
    return four->sin_family == AF_INET ? IN_MULTICAST(ntohl(four->sin_addr.s_addr))
                                       : IN6_IS_ADDR_MULTICAST(&six->sin6_addr);
}

int locationd_join_group(int socket, const void *address, unsigned length) {
    struct if_nameindex *interfaces = if_nameindex();
    if (!interfaces) return errno;
    struct group_req request = {0};
    memcpy(&request.gr_group, address, length < sizeof request.gr_group ? length : sizeof request.gr_group);
    int level = request.gr_group.ss_family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6;
    int status = ENODEV;
    for (struct if_nameindex *each = interfaces; each->if_index != 0; each++) {
        request.gr_interface = each->if_index;
        bool is_member = setsockopt(socket, level, MCAST_JOIN_GROUP, &request, sizeof request) == 0 || errno == EADDRINUSE;
        status = is_member || status == 0 ? 0 : errno;
    }
    if_freenameindex(interfaces);
    return status;
}
