// The resolver's own sockets get no peer, so the server's client is the first one natively too.
// flags: --sym-socket 2
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
  struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
  getaddrinfo("localhost", "8080", &hints, &found);
  while (found->ai_family != AF_INET)
    found = found->ai_next;
  int listener = socket(found->ai_family, found->ai_socktype, 0);
  bind(listener, found->ai_addr, found->ai_addrlen);
  listen(listener, 1);
  char request[2];
  if (recv(accept(listener, 0, 0), request, 2, MSG_WAITALL) == 2 && request[0] == 'h' && request[1] == 'i')
    puts("hello");
}
