#include <ini.h>

// Debian's inih takes its options from globals, which Swift 6 will not touch.
static inline void locationd_configure_ini(int longest_line) {
    ini_allow_multiline = false;
    // It would cut a quoted value at " ;".
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_max_line = longest_line;
}
