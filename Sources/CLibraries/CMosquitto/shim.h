#include <mosquitto.h>
// From version 2.1 the first header has this one, and the old name draws a warning.
#if !__has_include(<mosquitto/mqtt_protocol.h>)
#include <mqtt_protocol.h>
#endif

// The types of libmosquitto's constants vary by release.

// `authorities` is a file of certificates, or empty for the system's.
static inline int locationd_mqtt_use_tls(struct mosquitto *client, const char *authorities) {
    return *authorities ? mosquitto_tls_set(client, authorities, NULL, NULL, NULL, NULL)
                        : mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
}

static inline void locationd_mqtt_send_at_once(struct mosquitto *client) {
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
}

static inline void locationd_mqtt_use_version_5(struct mosquitto *client) {
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5);
}

// Whether a failure to publish lies in the message.
static inline bool locationd_mqtt_is_unsendable(int code) {
    return code == MOSQ_ERR_OVERSIZE_PACKET || code == MOSQ_ERR_PAYLOAD_SIZE || code == MOSQ_ERR_MALFORMED_UTF8 ||
           code == MOSQ_ERR_INVAL;
}

static inline bool locationd_mqtt_has_timed_out(int code) { return code == MOSQ_ERR_KEEPALIVE; }

static inline bool locationd_mqtt_is_error_line(int level) { return level == MOSQ_LOG_ERR; }
