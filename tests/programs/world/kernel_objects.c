// Each object of the kernel's does what it does natively, which the replay of the output checks.
// lines: all
#define _GNU_SOURCE
#include <anabranch.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <ucontext.h>
#include <unistd.h>

#define SHOW(call) (result = (long)(call), printf("%s = %ld %d\n", #call, result, result < 0 ? errno : 0))
static long result;
static char bytes[256];

static int events(int fd) {
  struct pollfd entry = {fd, POLLIN | POLLOUT | POLLRDHUP};
  return poll(&entry, 1, 0), entry.revents;
}

static void talk(int a, int b) {
  SHOW(events(b)), SHOW(recv(b, bytes, 9, MSG_DONTWAIT)), SHOW(write(a, "abc", 3)), SHOW(send(a, "de", 2, 0)), SHOW(events(b));
  SHOW(recv(b, bytes, 2, MSG_PEEK)), SHOW(read(b, bytes, 2)), SHOW(read(b, bytes, 9));
  SHOW(shutdown(a, SHUT_WR)), SHOW(send(a, "f", 1, MSG_NOSIGNAL)), SHOW(recv(b, bytes, 9, MSG_DONTWAIT));
  SHOW(close(a)), SHOW(send(b, "g", 1, MSG_NOSIGNAL));
}

static void pair(int type) {
  int ends[2];
  socketpair(AF_UNIX, type, 0, ends);
  talk(ends[0], ends[1]);
}

static void connection(const void *address, socklen_t size) {
  int family = *(sa_family_t *)address, listener = socket(family, SOCK_STREAM, 0), client = socket(family, SOCK_STREAM, 0);
  SHOW(events(client)), SHOW(read(client, bytes, 1)), SHOW(accept(listener, 0, 0)), SHOW(getpeername(client, (void *)bytes, &(socklen_t){99}));
  SHOW(bind(listener, address, size)), SHOW(bind(client, address, size)), SHOW(listen(listener, 1)), SHOW(events(listener));
  SHOW(connect(client, address, size)), SHOW(connect(client, address, size)), SHOW(events(listener));
  talk(client, accept(listener, 0, 0));
}

static void datagrams(const struct sockaddr_in *address) {
  int receiver = socket(AF_INET, SOCK_DGRAM, 0), sender = socket(AF_INET, SOCK_DGRAM, 0);
  SHOW(bind(receiver, (void *)address, sizeof *address)), SHOW(send(sender, "a", 1, 0));
  SHOW(sendto(sender, "abc", 3, 0, (void *)address, sizeof *address)), SHOW(recv(receiver, bytes, 2, MSG_TRUNC));
  SHOW(recv(receiver, bytes, 2, MSG_DONTWAIT));
}

static void counters(void) {
  int counter = eventfd(1, EFD_NONBLOCK), timer = timerfd_create(CLOCK_MONOTONIC, 0), epoll = epoll_create1(0);
  struct epoll_event event = {EPOLLIN | EPOLLET, {.u32 = 5}};
  uint64_t number = 2;
  SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &event)), SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &event));
  SHOW(epoll_wait(epoll, &event, 1, 0)), SHOW(epoll_wait(epoll, &event, 1, 0)), SHOW(write(counter, &number, 8));
  SHOW(epoll_wait(epoll, &event, 1, 0)), SHOW(read(counter, &number, 8)), SHOW(number), SHOW(read(counter, &number, 8));
  event = (struct epoll_event){EPOLLIN, {.u32 = 6}};
  SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &event)), SHOW(timerfd_settime(timer, 0, &(struct itimerspec){{0}, {0, 20000000}}, 0));
  SHOW(epoll_wait(epoll, &event, 1, 5000)), SHOW(event.data.u32), SHOW(read(timer, &number, 8)), SHOW(number);
}

static void notices(void) {
  int watcher = inotify_init1(IN_NONBLOCK);
  SHOW(inotify_add_watch(watcher, ".", IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE | IN_DELETE)), SHOW(read(watcher, bytes, 256));
  int file = creat("a", 0644);
  write(file, "x", 1), close(file), rename("a", "b"), unlink("b");
  SHOW(read(watcher, bytes, 256));
  for (int at = 0, end = result; at < end; at += 32)
    printf("%x %s\n", ((struct inotify_event *)(bytes + at))->mask, bytes + at + 16);
}

static void terminal(void) {
  int master, slave;
  SHOW(openpty(&master, &slave, 0, 0, 0)), SHOW(isatty(slave)), SHOW(write(master, "hi\r", 3));
  SHOW(read(slave, bytes, 9)), SHOW(bytes[2]), SHOW(read(master, bytes, 4)), SHOW(close(slave)), SHOW(read(master, bytes, 9));
}

static void mappings(void) {
  int file = open("m", O_RDWR | O_CREAT, 0644);
  ftruncate(file, 100);
  char *shared = mmap(0, 100, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  shared[3] = 'x';
  SHOW(pread(file, bytes, 4, 0)), SHOW(bytes[3]), SHOW(pwrite(file, "y", 1, 5)), SHOW(shared[5]);
  char *own = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  own[7] = 9;
  own = mremap(own, 4096, 1 << 20, MREMAP_MAYMOVE);
  SHOW(own[7] + own[1 << 19]);
}

static ucontext_t outer, inner;

static void count_to(int end) {
  for (result = 0; result < end; result++)
    swapcontext(&inner, &outer);
}

static void contexts(void) {
  static char stack[1 << 16];
  getcontext(&inner);
  inner.uc_stack = (stack_t){stack, 0, sizeof stack}, inner.uc_link = &outer;
  makecontext(&inner, (void (*)(void))count_to, 1, 2);
  for (int i = 0; i < 3; i++)
    swapcontext(&outer, &inner), printf("%ld\n", result);
}

int main(void) {
  struct sockaddr_in internet = {AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}};
  switch (anabranch_int("part")) {
  case 0: pair(SOCK_STREAM); break;
  case 1: pair(SOCK_DGRAM); break;
  case 2: connection(&internet, sizeof internet); break;
  case 3: connection(&(struct sockaddr_un){AF_UNIX, "name"}, sizeof(struct sockaddr_un)); break;
  case 4: datagrams(&internet); break;
  case 5: counters(); break;
  case 6: notices(); break;
  case 7: terminal(); break;
  case 8: mappings(); break;
  case 9: contexts(); break;
  }
}
