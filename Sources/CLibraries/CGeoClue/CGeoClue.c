#include "CGeoClue.h"

#include <systemd/sd-bus.h>

typedef struct locationd_geoclue_handlers handlers;

static int find(sd_bus *bus, const char *path, const char *interface, void *data, void **found, sd_bus_error *error) {
    handlers *ours = data;
    *found = data;
    return ours->exists(ours->context, path, interface);
}

static int call(sd_bus_message *message, void *data, sd_bus_error *error) {
    handlers *ours = data;
    return ours->call(ours->context, message);
}

static int get(
    sd_bus *bus, const char *path, const char *interface, const char *property, sd_bus_message *reply, void *data,
    sd_bus_error *error
) {
    handlers *ours = data;
    return ours->get(ours->context, path, property, reply);
}

static int set(
    sd_bus *bus, const char *path, const char *interface, const char *property, sd_bus_message *value, void *data,
    sd_bus_error *error
) {
    handlers *ours = data;
    return ours->set(ours->context, path, property, value);
}

// Without the flag, sd-bus lets only root call and set.
#define METHOD(name, arguments, result) SD_BUS_METHOD(name, arguments, result, call, SD_BUS_VTABLE_UNPRIVILEGED)
#define SETTING(name, type) SD_BUS_WRITABLE_PROPERTY(name, type, get, set, 0, SD_BUS_VTABLE_UNPRIVILEGED)
#define CHANGING(name, type) SD_BUS_PROPERTY(name, type, get, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE)
#define CONSTANT(name, type) SD_BUS_PROPERTY(name, type, get, 0, SD_BUS_VTABLE_PROPERTY_CONST)

static const sd_bus_vtable manager[] = {
    SD_BUS_VTABLE_START(0),
    CHANGING("InUse", "b"),
    CONSTANT("AvailableAccuracyLevel", "u"),
    METHOD("GetClient", "", "o"),
    METHOD("CreateClient", "", "o"),
    METHOD("DeleteClient", "o", ""),
    METHOD("AddAgent", "s", ""),
    SD_BUS_VTABLE_END,
};

static const sd_bus_vtable client[] = {
    SD_BUS_VTABLE_START(0),
    CHANGING("Location", "o"),
    CHANGING("Active", "b"),
    SETTING("DistanceThreshold", "u"),
    SETTING("TimeThreshold", "u"),
    SETTING("DesktopId", "s"),
    SETTING("RequestedAccuracyLevel", "u"),
    METHOD("Start", "", ""),
    METHOD("Stop", "", ""),
    SD_BUS_SIGNAL("LocationUpdated", "oo", 0),
    SD_BUS_VTABLE_END,
};

static const sd_bus_vtable location[] = {
    SD_BUS_VTABLE_START(0),
    CONSTANT("Latitude", "d"),
    CONSTANT("Longitude", "d"),
    CONSTANT("Accuracy", "d"),
    CONSTANT("Altitude", "d"),
    CONSTANT("Speed", "d"),
    CONSTANT("Heading", "d"),
    CONSTANT("Description", "s"),
    CONSTANT("Timestamp", "(tt)"),
    SD_BUS_VTABLE_END,
};

int locationd_geoclue_export(void *bus, handlers *ours) {
    const char *root = "/org/freedesktop/GeoClue2";
    int status = sd_bus_add_fallback_vtable(bus, NULL, root, "org.freedesktop.GeoClue2.Manager", manager, find, ours);
    if (status < 0) return status;
    status = sd_bus_add_fallback_vtable(bus, NULL, root, "org.freedesktop.GeoClue2.Client", client, find, ours);
    if (status < 0) return status;
    return sd_bus_add_fallback_vtable(bus, NULL, root, "org.freedesktop.GeoClue2.Location", location, find, ours);
}

void locationd_bus_reply_error(void *call, const char *name, const char *message) {
    sd_bus_reply_method_errorf(call, name, "%s", message);
}

void locationd_bus_emit_changed(void *bus, const char *path, const char *interface, const char *property) {
    sd_bus_emit_properties_changed(bus, path, interface, property, NULL);
}
