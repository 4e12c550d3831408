#include <stddef.h>

// <wchar.h> declares it only under _XOPEN_SOURCE, which Swift does not define.
int wcwidth(wchar_t character);
