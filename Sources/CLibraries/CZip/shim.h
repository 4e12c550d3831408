#include <stddef.h>
#include <zip.h>

// NULL if the bytes are no archive. They must outlive it.
static inline zip_t *locationd_zip_open(const void *bytes, size_t count) {
    zip_source_t *source = zip_source_buffer_create(bytes, count, 0, NULL);
    if (!source) return NULL;
    zip_t *archive = zip_open_from_source(source, ZIP_RDONLY, NULL);
    if (!archive) zip_source_free(source);
    return archive;
}
