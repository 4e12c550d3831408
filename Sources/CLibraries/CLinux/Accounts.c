#include "CLinux.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

// Declares `found`, and `buffer`, which holds its strings and must be freed. A large group needs a large buffer.
#define LOOK_UP(type, function, key)                                                       \
    type entry, *found = NULL;                                                             \
    char *buffer = NULL;                                                                   \
    for (size_t size = 4096; size <= 16 << 20; size *= 4) {                                \
        free(buffer);                                                                      \
        buffer = malloc(size);                                                             \
        if (!buffer || function(key, &entry, buffer, size, &found) != ERANGE) break;       \
    }

char *locationd_user_name(uid_t user) {
    LOOK_UP(struct passwd, getpwuid_r, user)
    char *name = found ? strdup(found->pw_name) : NULL;
    free(buffer);
    return name;
}

char *locationd_group_name(gid_t group) {
    LOOK_UP(struct group, getgrgid_r, group)
    char *name = found ? strdup(found->gr_name) : NULL;
    free(buffer);
    return name;
}

int64_t locationd_user_named(const char *name) {
    LOOK_UP(struct passwd, getpwnam_r, name)
    free(buffer);
    return found ? (int64_t)found->pw_uid : -1;
}

int64_t locationd_group_named(const char *name) {
    LOOK_UP(struct group, getgrnam_r, name)
    free(buffer);
    return found ? (int64_t)found->gr_gid : -1;
}
