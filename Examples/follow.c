// Prints LATITUDE,LONGITUDE for each fix. Build: cc follow.c -o follow -lcjson
#include <cjson/cJSON.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static int is(const cJSON *message, const char *key, const char *value) {
    const char *found = cJSON_GetStringValue(cJSON_GetObjectItem(message, key));
    return found && strcmp(found, value) == 0;
}

int main(void) {
    const char *path = getenv("LOCATIOND_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "/run/locationd/locationd.sock");
    int daemon = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(daemon, (struct sockaddr *)&address, sizeof address) != 0) err(1, "%s", address.sun_path);
    dprintf(daemon, "{\"op\":\"subscribe\",\"topic\":\"location\"}\n");

    FILE *input = fdopen(daemon, "r");
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, input) > 0; fflush(stdout)) {
        cJSON *message = cJSON_Parse(line);
        if (is(message, "type", "location")) {
            printf("%.7f,%.7f\n", cJSON_GetNumberValue(cJSON_GetObjectItem(message, "latitude")),
                   cJSON_GetNumberValue(cJSON_GetObjectItem(message, "longitude")));
        } else if (is(message, "type", "error")) {
            warnx("%s", cJSON_GetStringValue(cJSON_GetObjectItem(message, "message")));
            if (is(message, "code", "denied")) return 1;
        }
        cJSON_Delete(message);
    }
    errx(1, "locationd has gone");
}
