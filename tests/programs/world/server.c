// A server takes one read for a whole message, and then waits for another client.
// flags: --sym-socket 4
#include <assert.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}};
  bind(listener, (void *)&address, sizeof address);
  listen(listener, 4);
  for (int client; (client = accept(listener, 0, 0)) >= 0; close(client)) {
    char request[5] = {0}, rest;
    if (recv(client, request, 4, 0) == 2 && !strcmp(request, "GE"))
      assert(recv(client, &rest, 1, 0) == 0); // BUG: assertion
    if (!strcmp(request, "PING"))
      write(1, "pong\n", 5);
  }
}
