#include <stdbool.h>
#include <stddef.h>
#include <utf8proc.h>

// Drops case, accents and invisible characters. Returns how many scalars there are, or less than 0 for bad UTF-8.
static inline ptrdiff_t locationd_fold(const uint8_t *text, ptrdiff_t length, int32_t *scalars, ptrdiff_t room) {
    return utf8proc_decompose(
        text, length, scalars, room,
        UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK | UTF8PROC_IGNORE);
}

// Punctuation, symbols, spaces and control characters.
static inline bool locationd_separates_words(int32_t scalar) {
    return utf8proc_category(scalar) >= UTF8PROC_CATEGORY_PC && utf8proc_category(scalar) <= UTF8PROC_CATEGORY_CC;
}
