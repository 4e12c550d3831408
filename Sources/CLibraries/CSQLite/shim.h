#include <sqlite3.h>
#include <stdbool.h>

// SQLITE_TRANSIENT is a cast, which Swift does not import.
static inline int locationd_bind_text(sqlite3_stmt *statement, int index, const void *text, int length) {
    return sqlite3_bind_text(statement, index, length ? text : "", length, SQLITE_TRANSIENT);
}

static inline int locationd_bind_blob(sqlite3_stmt *statement, int index, const void *bytes, int length) {
    return sqlite3_bind_blob(statement, index, bytes, length, SQLITE_TRANSIENT);
}

static inline int locationd_checkpoint_on_close(sqlite3 *database, bool is_on) {
    return sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !is_on, (int *)0);
}
