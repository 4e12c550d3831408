#include <ini.h>

typedef char *(*locationd_ini_reader)(char *buffer, int room, void *context);
typedef int (*locationd_ini_handler)(void *context, const char *section, const char *key, const char *value);

// Returns the number of the first bad line, or 0. Debian's inih takes its options from globals.
static inline int locationd_ini_parse(
    int longest_line, void *context, locationd_ini_reader read, locationd_ini_handler handle
) {
    ini_allow_multiline = false;
    // It would cut a quoted value at " ;".
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_max_line = longest_line;
    return ini_parse_stream(read, context, handle, context);
}
