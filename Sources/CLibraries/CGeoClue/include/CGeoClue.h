// GeoClue2's interfaces, as sd-bus tables, which only C's macros can write. Buses and messages are sd-bus's.
#include <stdbool.h>

// A negative result is an errno for the caller. `call` replies by itself, at once or later, and then returns 1.
struct locationd_geoclue_handlers {
    void *context;
    bool (*exists)(void *context, const char *path, const char *interface);
    int (*call)(void *context, void *message);
    int (*get)(void *context, const char *path, const char *property, void *reply);
    int (*set)(void *context, const char *path, const char *property, void *value);
};

// `handlers` must outlive the bus.
int locationd_geoclue_export(void *bus, struct locationd_geoclue_handlers *handlers);
void locationd_bus_reply_error(void *call, const char *name, const char *message);
void locationd_bus_emit_changed(void *bus, const char *path, const char *interface, const char *property);
