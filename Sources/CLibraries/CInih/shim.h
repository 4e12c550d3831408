#include <ini.h>

// Debian's inih takes its options from globals, which Swift 6 will not touch.
static inline void locationd_configure_ini(int longest_line) {
    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_max_line = longest_line;
}
