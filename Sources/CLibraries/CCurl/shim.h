#include <curl/curl.h>
#include <stdbool.h>
#include <stdint.h>

// Swift cannot call functions with variable arguments, and the types of curl's handles and constants vary by release.

struct locationd_curl;
typedef size_t (*locationd_curl_writer)(char *bytes, size_t one, size_t count, void *context);

enum locationd_curl_outcome {
    locationd_curl_answered,
    locationd_curl_timed_out,
    locationd_curl_stopped_by_writer,
    locationd_curl_unreachable,
    locationd_curl_unverified,
    locationd_curl_failed,
};

struct locationd_curl_result {
    enum locationd_curl_outcome outcome;
    const char *cause;
    long status;
    int64_t retry_after_seconds;
};

// `authorities` is a file of certificates, or empty for the system's.
static inline struct locationd_curl *locationd_curl_create(
    const char *user_agent, long timeout_milliseconds, const char *authorities
) {
    CURL *curl = curl_easy_init();
    if (!curl) return NULL;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, user_agent);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_milliseconds);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    if (*authorities) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    return (struct locationd_curl *)curl;
}

static inline void locationd_curl_destroy(struct locationd_curl *handle) { curl_easy_cleanup((CURL *)handle); }

static inline enum locationd_curl_outcome locationd_curl_classify(CURLcode code) {
    switch (code) {
    case CURLE_OK: return locationd_curl_answered;
    case CURLE_OPERATION_TIMEDOUT: return locationd_curl_timed_out;
    case CURLE_WRITE_ERROR: return locationd_curl_stopped_by_writer;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT: return locationd_curl_unreachable;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE: return locationd_curl_unverified;
    default: return locationd_curl_failed;
    }
}

static inline struct locationd_curl_result locationd_curl_perform(
    struct locationd_curl *handle, const char *url, void *context, locationd_curl_writer writer
) {
    CURL *curl = (CURL *)handle;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, writer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, context);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_off_t pause = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &pause);
    return (struct locationd_curl_result){locationd_curl_classify(code), curl_easy_strerror(code), status, pause};
}

static inline struct locationd_curl_result locationd_curl_post_json(
    struct locationd_curl *handle, const char *url, const char *body, void *context, locationd_curl_writer writer
) {
    CURL *curl = (CURL *)handle;
    struct curl_slist *headers = curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, body);
    struct locationd_curl_result result = locationd_curl_perform(handle, url, context, writer);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_slist_free_all(headers);
    return result;
}

// Only connects, and shakes hands for https. What then passes is ours, so neither HTTP/2 nor a proxy may come between.
static inline struct locationd_curl_result locationd_curl_connect(struct locationd_curl *handle, const char *url) {
    CURL *curl = (CURL *)handle;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    CURLcode code = curl_easy_perform(curl);
    return (struct locationd_curl_result){locationd_curl_classify(code), curl_easy_strerror(code), 0, 0};
}

static inline int locationd_curl_socket(struct locationd_curl *handle) {
    curl_socket_t socket = CURL_SOCKET_BAD;
    curl_easy_getinfo((CURL *)handle, CURLINFO_ACTIVESOCKET, &socket);
    return socket;
}

static inline bool locationd_curl_send(struct locationd_curl *handle, const void *bytes, size_t count) {
    size_t sent = 0;
    return curl_easy_send((CURL *)handle, bytes, count, &sent) == CURLE_OK && sent == count;
}

// Returns 0 if nothing waits, and -1 at the end.
static inline long locationd_curl_receive(struct locationd_curl *handle, void *bytes, size_t capacity) {
    size_t count = 0;
    CURLcode code = curl_easy_recv((CURL *)handle, bytes, capacity, &count);
    return code == CURLE_AGAIN ? 0 : code == CURLE_OK && count > 0 ? (long)count : -1;
}

// Each part is NULL if it is absent, and is otherwise for curl_free.
struct locationd_url {
    char *scheme, *host, *port, *path, *query;
};

static inline struct locationd_url locationd_url_parse(const char *text) {
    struct locationd_url parts = {0};
    CURLU *url = curl_url();
    if (curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK) {
        curl_url_get(url, CURLUPART_SCHEME, &parts.scheme, 0);
        curl_url_get(url, CURLUPART_HOST, &parts.host, 0);
        curl_url_get(url, CURLUPART_PORT, &parts.port, 0);
        curl_url_get(url, CURLUPART_PATH, &parts.path, 0);
        curl_url_get(url, CURLUPART_QUERY, &parts.query, 0);
    }
    curl_url_cleanup(url);
    return parts;
}
