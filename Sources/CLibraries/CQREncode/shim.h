#include <qrencode.h>

// Swift renames this library's enums, or not, by version, so it sees none of them.
static inline QRcode *locationd_qr_encode(const char *text) { return QRcode_encodeString8bit(text, 0, QR_ECLEVEL_L); }
