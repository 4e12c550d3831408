#include <csv.h>
#include <stdbool.h>

typedef void (*locationd_csv_cell)(void *bytes, size_t count, void *context);
typedef void (*locationd_csv_row)(int last_byte, void *context);

// Returns false if a quote is left open. A callback may set `*stop`, after which little more is read.
static inline bool locationd_csv_read(
    const void *text, size_t count, unsigned char separator, locationd_csv_cell cell, locationd_csv_row row,
    void *context, const bool *stop
) {
    const size_t piece = 65536;
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    for (size_t done = 0; done < count && !*stop; done += piece) {
        csv_parse(&parser, (const char *)text + done, count - done < piece ? count - done : piece, cell, row, context);
    }
    // Strict only now, since a quote within a cell is how people write seconds of arc.
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool is_whole = csv_fini(&parser, cell, row, context) == 0;
    csv_free(&parser);
    return is_whole;
}
