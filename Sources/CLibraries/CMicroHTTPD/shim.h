#include <microhttpd.h>
#include <ifaddrs.h>
#include <stdbool.h>

// Swift renames this library's enums, or not, by attributes that differ among versions, so it sees none of them.

// Returns false to hang up.
typedef bool (*locationd_http_handler)(
    void *context, struct MHD_Connection *connection, const char *path, const char *method, const char *piece,
    size_t *size, void **state);

struct locationd_http_callbacks {
    locationd_http_handler handle;
    void (*finish)(void *state);
    void *context;
};

static inline enum MHD_Result locationd_http_handle(
    void *owner, struct MHD_Connection *connection, const char *path, const char *method, const char *version,
    const char *piece, size_t *size, void **state
) {
    const struct locationd_http_callbacks *callbacks = owner;
    return callbacks->handle(callbacks->context, connection, path, method, piece, size, state) ? MHD_YES : MHD_NO;
}

static inline void locationd_http_finish(
    void *owner, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode cause
) {
    const struct locationd_http_callbacks *callbacks = owner;
    callbacks->finish(*state);
    *state = NULL;
}

// With a certificate and its key, as PEM text, it speaks TLS. They and `callbacks` must last as long as the process.
static inline bool locationd_http_serve(
    int listener, unsigned connections, unsigned connections_of_one_host, unsigned idle_seconds, char *certificate,
    char *key, struct locationd_http_callbacks *callbacks
) {
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, certificate}, {MHD_OPTION_HTTPS_MEM_KEY, 0, key}, {MHD_OPTION_END, 0, NULL}};
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | (certificate ? MHD_USE_TLS : 0), 0, NULL, NULL,
        locationd_http_handle, callbacks, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, connections_of_one_host, MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
        MHD_OPTION_NOTIFY_COMPLETED, locationd_http_finish, callbacks, MHD_OPTION_ARRAY, certificate ? tls : tls + 2,
        MHD_OPTION_END);
}

static inline const char *locationd_http_query(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static inline const char *locationd_http_header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static inline const char *locationd_http_cookie(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_COOKIE_KIND, name);
}

static inline struct MHD_Response *locationd_http_copy(const void *bytes, size_t count) {
    return MHD_create_response_from_buffer(count, (void *)bytes, MHD_RESPMEM_MUST_COPY);
}

// `read` returns -1 to end the stream.
static inline struct MHD_Response *locationd_http_stream(
    size_t buffer_size, void *context, ssize_t (*read)(void *context, uint64_t position, char *buffer, size_t room),
    void (*release)(void *context)
) {
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, buffer_size, read, context, release);
}

static inline bool locationd_http_send(
    struct MHD_Connection *connection, unsigned status, struct MHD_Response *response
) {
    return MHD_queue_response(connection, status, response) == MHD_YES;
}
