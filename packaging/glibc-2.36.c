// Debian 13's Swift runtime calls these, which came with glibc 2.38. A build for Debian 12 links them in.
// The C23 variants differ from the plain functions only in reading the prefix 0b, which the runtime never needs.
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t strlcpy(char *to, const char *from, size_t room) {
    size_t length = strlen(from);
    if (room > 0) *(char *)mempcpy(to, from, length < room ? length : room - 1) = 0;
    return length;
}

long __isoc23_strtol(const char *text, char **end, int base) { return strtol(text, end, base); }

long long __isoc23_strtoll(const char *text, char **end, int base) { return strtoll(text, end, base); }

int __isoc23_sscanf(const char *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int count = vsscanf(text, format, values);
    va_end(values);
    return count;
}
