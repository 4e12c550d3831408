// The least that any location daemon must do: copy a receiver's bytes to every client.
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { most_clients = 4096 };

int main(int argc, char **argv) {
    if (argc != 3) errx(2, "usage: floor DEVICE SOCKET");

    int device = open(argv[1], O_RDONLY | O_NOCTTY);
    if (device < 0) err(1, "%s", argv[1]);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[2]);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, SOMAXCONN))
        err(1, "%s", argv[2]);

    int clients[most_clients];
    int count = 0;
    struct pollfd watched[] = {{.fd = device, .events = POLLIN}, {.fd = listener, .events = POLLIN}};
    while (poll(watched, 2, -1) > 0) {
        if (watched[0].revents) {
            char bytes[4096];
            ssize_t length = read(device, bytes, sizeof bytes);
            if (length <= 0) return 0;
            for (int index = 0; index < count; index++) send(clients[index], bytes, length, MSG_NOSIGNAL);
        }
        if (watched[1].revents) {
            if (count == most_clients) errx(1, "more than %d clients", most_clients);
            clients[count] = accept(listener, NULL, NULL);
            send(clients[count++], "\n", 1, MSG_NOSIGNAL);
        }
    }
    err(1, "poll");
}
