// An edge-triggered server that does not block.
// flags: --sym-socket 3
// lines: all
#define _GNU_SOURCE
#include <assert.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <errno.h>
#include <sys/epoll.h>

int main(void) {
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), epoll = epoll_create1(0), total = 0;
  struct sockaddr_in address = {AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}};
  bind(listener, (void *)&address, sizeof address);
  listen(listener, 4);
  struct epoll_event event = {EPOLLIN, {.fd = listener}};
  epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &event);
  while (epoll_wait(epoll, &event, 1, -1) == 1) {
    if (event.data.fd == listener) {
      event = (struct epoll_event){EPOLLIN | EPOLLET, {.fd = accept4(listener, 0, 0, SOCK_NONBLOCK)}};
      epoll_ctl(epoll, EPOLL_CTL_ADD, event.data.fd, &event);
      continue;
    }
    char bytes[8];
    ssize_t count;
    while ((count = read(event.data.fd, bytes, sizeof bytes)) > 0)
      total += count;
    if (count == 0)
      return total;
    assert(errno == EAGAIN);
  }
}
