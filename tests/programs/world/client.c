// A client and a receiver of datagrams each have a peer.
// flags: --sym-socket 2
// lines: all
#include <assert.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <stdio.h>

int main(void) {
  int stream = socket(AF_INET, SOCK_STREAM, 0), datagrams = socket(AF_INET, SOCK_DGRAM, 0);
  struct sockaddr_in server = {AF_INET, htons(25), {htonl(0x0a000001)}};
  struct sockaddr_in address = {AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}};
  connect(stream, (void *)&server, sizeof server);
  bind(datagrams, (void *)&address, sizeof address);
  char line[8], packet[2];
  write(stream, "hello\n", 6);
  if (fgets(line, sizeof line, fdopen(stream, "r")) && !strcmp(line, "OK"))
    if (recv(datagrams, packet, sizeof packet, 0) == 1)
      assert(packet[0] != '!'); // BUG: assertion
}
