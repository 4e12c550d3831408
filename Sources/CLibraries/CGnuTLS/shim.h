#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <string.h>

// Each returns a negative code of GnuTLS if it fails. Keys and certificates are PEM text.

// A new key, and a certificate for `name` that it signs itself. It is valid from 2020 on and never expires, since a
// board may not know the date. `out` takes both, and `room` is its size.
static inline int locationd_tls_make(const char *name, char *out, size_t room) {
    const time_t year_2020 = 1577836800;
    gnutls_x509_privkey_t key = NULL;
    gnutls_x509_crt_t certificate = NULL;
    unsigned char serial[16] = {1};
    size_t used = room, rest = 0;
    int code;
    (void)((code = gnutls_x509_privkey_init(&key)) < 0
        || (code = gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0)) < 0
        || (code = gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof serial - 1)) < 0
        || (code = gnutls_x509_crt_init(&certificate)) < 0
        || (code = gnutls_x509_crt_set_version(certificate, 3)) < 0
        || (code = gnutls_x509_crt_set_serial(certificate, serial, sizeof serial)) < 0
        || (code = gnutls_x509_crt_set_key(certificate, key)) < 0
        || (code = gnutls_x509_crt_set_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0, name, strlen(name))) < 0
        || (code = gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, name, strlen(name), GNUTLS_FSAN_SET)) < 0
        || (code = gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0)) < 0
        || (code = gnutls_x509_crt_set_activation_time(certificate, year_2020)) < 0
        || (code = gnutls_x509_crt_set_expiration_time(certificate, (time_t)-1)) < 0
        || (code = gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0)) < 0
        || (code = gnutls_x509_crt_export(certificate, GNUTLS_X509_FMT_PEM, out, &used)) < 0
        || (rest = room - used, code = gnutls_x509_privkey_export(key, GNUTLS_X509_FMT_PEM, out + used, &rest)) < 0);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return code;
}

// Checks that the two belong together, and gives the 32 bytes of the certificate's SHA-256 fingerprint.
static inline int locationd_tls_check(const char *certificate, const char *key, unsigned char *fingerprint) {
    const gnutls_datum_t texts[] = {{(unsigned char *)certificate, strlen(certificate)}, {(unsigned char *)key, strlen(key)}};
    gnutls_certificate_credentials_t pair = NULL;
    gnutls_datum_t first;
    int code;
    (void)((code = gnutls_certificate_allocate_credentials(&pair)) < 0
        || (code = gnutls_certificate_set_x509_key_mem(pair, &texts[0], &texts[1], GNUTLS_X509_FMT_PEM)) < 0
        || (code = gnutls_certificate_get_crt_raw(pair, 0, 0, &first)) < 0
        || (code = gnutls_hash_fast(GNUTLS_DIG_SHA256, first.data, first.size, fingerprint)) < 0);
    if (pair) gnutls_certificate_free_credentials(pair);
    return code;
}
