#include "CWireless.h"

#include <errno.h>
#include <linux/nl80211.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdbool.h>
#include <stdlib.h>

enum { most_stations = 8, ssid_element = 0, address_length = 6 };

struct locationd_radio {
    struct nl_sock *commands, *events;
    int family;
    int event;
};

struct stations {
    uint32_t indices[most_stations];
    int count;
};

struct reading {
    locationd_radio_reader reader;
    void *context;
};

static int parse(struct nl_msg *message, struct nlattr **attributes) {
    return nlmsg_parse(nlmsg_hdr(message), GENL_HDRLEN, attributes, NL80211_ATTR_MAX, NULL);
}

static int note_end(struct nl_msg *message, void *status) {
    *(int *)status = 0;
    return NL_STOP;
}

// libnl's own codes would lose the difference between a radio that is off and one that is busy.
static int note_error(struct sockaddr_nl *peer, struct nlmsgerr *error, void *status) {
    *(int *)status = error->error;
    return NL_STOP;
}

// With `each` it is a dump. An interface of 0 is none.
static int request(struct locationd_radio *radio, uint8_t command, uint32_t interface, nl_recvmsg_msg_cb_t each, void *context) {
    struct nl_msg *message = nlmsg_alloc();
    struct nl_cb *callbacks = nl_cb_alloc(NL_CB_DEFAULT);
    int status = -ENOMEM;
    if (message && callbacks) {
        genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, radio->family, 0, each ? NLM_F_DUMP : 0, command, 0);
        if (interface) nla_put_u32(message, NL80211_ATTR_IFINDEX, interface);
        nl_cb_err(callbacks, NL_CB_CUSTOM, note_error, &status);
        nl_cb_set(callbacks, NL_CB_FINISH, NL_CB_CUSTOM, note_end, &status);
        nl_cb_set(callbacks, NL_CB_ACK, NL_CB_CUSTOM, note_end, &status);
        if (each) nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, each, context);
        status = nl_send_auto(radio->commands, message) < 0 ? -EIO : 1;
        while (status > 0) {
            int result = nl_recvmsgs(radio->commands, callbacks);
            // A beacon that comes during a dump marks it as interrupted, but what was read is right.
            if (result < 0 && result != -NLE_DUMP_INTR && status > 0) status = -EIO;
        }
    }
    nl_cb_put(callbacks);
    nlmsg_free(message);
    return status;
}

static int note_station(struct nl_msg *message, void *context) {
    struct stations *stations = context;
    struct nlattr *attributes[NL80211_ATTR_MAX + 1];
    if (parse(message, attributes) < 0 || !attributes[NL80211_ATTR_IFINDEX] || !attributes[NL80211_ATTR_IFTYPE]) return NL_SKIP;
    if (nla_get_u32(attributes[NL80211_ATTR_IFTYPE]) == NL80211_IFTYPE_STATION && stations->count < most_stations) {
        stations->indices[stations->count++] = nla_get_u32(attributes[NL80211_ATTR_IFINDEX]);
    }
    return NL_SKIP;
}

static int find_stations(struct locationd_radio *radio, struct stations *stations) {
    int status = request(radio, NL80211_CMD_GET_INTERFACE, 0, note_station, stations);
    return status == 0 && stations->count == 0 ? -ENODEV : status;
}

// The elements come from the air, so their lengths are not trusted. Returns 0 if they hold no name.
static size_t find_name(struct nlattr *elements, const uint8_t **name) {
    if (!elements) return 0;
    const uint8_t *bytes = nla_data(elements);
    for (int at = 0, size = nla_len(elements); at + 2 <= size && at + 2 + bytes[at + 1] <= size; at += 2 + bytes[at + 1]) {
        if (bytes[at] != ssid_element) continue;
        *name = bytes + at + 2;
        return bytes[at + 1];
    }
    return 0;
}

static int note_access_point(struct nl_msg *message, void *context) {
    static struct nla_policy policy[NL80211_BSS_MAX + 1] = {
        [NL80211_BSS_BSSID] = {.minlen = address_length},
        [NL80211_BSS_CAPABILITY] = {.type = NLA_U16},
        [NL80211_BSS_SIGNAL_MBM] = {.type = NLA_U32},
        [NL80211_BSS_SIGNAL_UNSPEC] = {.type = NLA_U8},
        [NL80211_BSS_SEEN_MS_AGO] = {.type = NLA_U32},
    };
    struct reading *reading = context;
    struct nlattr *attributes[NL80211_ATTR_MAX + 1], *bss[NL80211_BSS_MAX + 1];
    if (parse(message, attributes) < 0 || !attributes[NL80211_ATTR_BSS]) return NL_SKIP;
    if (nla_parse_nested(bss, NL80211_BSS_MAX, attributes[NL80211_ATTR_BSS], policy) < 0) return NL_SKIP;
    if (!bss[NL80211_BSS_BSSID] || !bss[NL80211_BSS_SEEN_MS_AGO]) return NL_SKIP;
    // The lowest bit marks an access point. Ad-hoc and mesh peers lack it.
    if (bss[NL80211_BSS_CAPABILITY] && !(nla_get_u16(bss[NL80211_BSS_CAPABILITY]) & 1)) return NL_SKIP;
    // Some drivers give a share from 0 to 100, which by custom spans -100 to -50 dBm.
    int32_t dbm = bss[NL80211_BSS_SIGNAL_MBM] ? nla_get_s32(bss[NL80211_BSS_SIGNAL_MBM]) / 100
        : bss[NL80211_BSS_SIGNAL_UNSPEC]      ? nla_get_u8(bss[NL80211_BSS_SIGNAL_UNSPEC]) / 2 - 100
                                              : -80;
    // A hidden network gives its name to those who ask for it, but leaves it out of its beacon.
    const uint8_t *name = NULL;
    size_t length = find_name(bss[bss[NL80211_BSS_BEACON_IES] ? NL80211_BSS_BEACON_IES : NL80211_BSS_INFORMATION_ELEMENTS], &name);
    reading->reader(reading->context, nla_data(bss[NL80211_BSS_BSSID]), name, length, dbm, nla_get_u32(bss[NL80211_BSS_SEEN_MS_AGO]));
    return NL_SKIP;
}

static int note_event(struct nl_msg *message, void *context) {
    struct locationd_radio *radio = context;
    uint8_t command = genlmsg_hdr(nlmsg_hdr(message))->cmd;
    if (command == NL80211_CMD_NEW_SCAN_RESULTS) radio->event = 1;
    if (command == NL80211_CMD_SCAN_ABORTED) radio->event = -1;
    return NL_SKIP;
}

static bool connect_radio(struct locationd_radio *radio) {
    if (!radio->commands || !radio->events || genl_connect(radio->commands) < 0 || genl_connect(radio->events) < 0) return false;
    radio->family = genl_ctrl_resolve(radio->commands, NL80211_GENL_NAME);
    int group = genl_ctrl_resolve_grp(radio->commands, NL80211_GENL_NAME, NL80211_MULTICAST_GROUP_SCAN);
    if (radio->family < 0 || group < 0 || nl_socket_add_membership(radio->events, group) < 0) return false;
    nl_socket_disable_seq_check(radio->events);
    nl_socket_modify_cb(radio->events, NL_CB_VALID, NL_CB_CUSTOM, note_event, radio);
    return nl_socket_set_nonblocking(radio->events) == 0;
}

struct locationd_radio *locationd_radio_open(void) {
    struct locationd_radio *radio = calloc(1, sizeof *radio);
    if (!radio) return NULL;
    radio->commands = nl_socket_alloc();
    radio->events = nl_socket_alloc();
    if (connect_radio(radio)) return radio;
    locationd_radio_close(radio);
    return NULL;
}

void locationd_radio_close(struct locationd_radio *radio) {
    nl_socket_free(radio->commands);
    nl_socket_free(radio->events);
    free(radio);
}

int locationd_radio_events(struct locationd_radio *radio) { return nl_socket_get_fd(radio->events); }

int locationd_radio_take_event(struct locationd_radio *radio) {
    radio->event = 0;
    nl_recvmsgs_default(radio->events);
    return radio->event;
}

int locationd_radio_scan(struct locationd_radio *radio) {
    struct stations stations = {0};
    int status = find_stations(radio, &stations);
    for (int index = 0; index < stations.count; index++) {
        status = request(radio, NL80211_CMD_TRIGGER_SCAN, stations.indices[index], NULL, NULL);
        if (status == 0 || status == -EBUSY) break;
    }
    return status;
}

int locationd_radio_read(struct locationd_radio *radio, locationd_radio_reader reader, void *context) {
    struct stations stations = {0};
    struct reading reading = {reader, context};
    int status = find_stations(radio, &stations);
    for (int index = 0; index < stations.count && status == 0; index++) {
        status = request(radio, NL80211_CMD_GET_SCAN, stations.indices[index], note_access_point, &reading);
    }
    return status;
}
