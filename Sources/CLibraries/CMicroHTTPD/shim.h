#include <microhttpd.h>

// MHD_start_daemon is variadic, which Swift does not import.
static inline struct MHD_Daemon *locationd_serve_http(
    int listener, unsigned connections, unsigned idle_seconds, MHD_AccessHandlerCallback handle,
    MHD_RequestCompletedCallback finish, void *context
) {
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, handle, context,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_NOTIFY_COMPLETED, finish, NULL, MHD_OPTION_END);
}

// Swift renames these, or not, by attributes that differ among versions and compilers.
static const enum MHD_Result locationd_http_go_on = MHD_YES, locationd_http_hang_up = MHD_NO;
static const enum MHD_ValueKind locationd_http_query = MHD_GET_ARGUMENT_KIND, locationd_http_header = MHD_HEADER_KIND,
                                locationd_http_cookie = MHD_COOKIE_KIND;
static const enum MHD_ResponseMemoryMode locationd_http_copy = MHD_RESPMEM_MUST_COPY;
