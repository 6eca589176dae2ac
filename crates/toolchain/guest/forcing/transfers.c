// Reads and writes that fail or are short, the peers of sockets, and random bytes. The peer's whole message is sent at once, on
// the sandbox's own loopback interface, and each read is then cut to the piece that has arrived.
#include "forcing.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

// The peers' own descriptors are out of the program's way, and their ports are those that the engine gives them.
enum { DESCRIPTORS = 1024, MOST = 64, PEER_DESCRIPTORS = 900, FIRST_PORT = 20000, RANDOM = 0x108, URANDOM = 0x109 };

static struct {
  uint64_t offsets[DESCRIPTORS][2], random, peer_count;
  int broken[DESCRIPTORS][2];
  char has_failed[MOST];
  // Sockets are known by their inodes, which `dup` and `fork` keep.
  struct connection { uint64_t listener, socket, next_piece, left, arrived; int own, is_stream; } peers[MOST];
} *state;

void __anabranch_start_transfers(void) { state = __anabranch_shared(sizeof *state); }

static int is_write(long number) { return number == SYS_write || number == SYS_writev || number == SYS_sendto || number == SYS_sendmsg; }
static int is_read(long number) { return number == SYS_read || number == SYS_readv || number == SYS_recvfrom || number == SYS_recvmsg; }
static int has_header(long number) { return number == SYS_sendmsg || number == SYS_recvmsg; }
static int has_parts(long number) { return has_header(number) || number == SYS_readv || number == SYS_writev; }

static struct stat status_of(long fd) {
  struct stat status = {0};
  LINUX(fstat, fd, &status);
  return status;
}

// Lets the call move at most so many bytes.
static void cut(struct transfer *it, uint64_t most) {
  long *a = it->arguments, *place = has_header(it->number) ? (long *)a[1] + 2 : a + 1;
  if (!has_parts(it->number)) {
    a[2] = (uint64_t)a[2] < most ? a[2] : most;
    return;
  }
  __typeof__(it->original) parts = (void *)place[0];
  int count = (int)place[1] < 8 ? (int)place[1] : 8;
  if (!it->original)
    it->original = parts, it->original_count = place[1];
  for (int i = 0; i < count; most -= it->parts[i++].length) {
    it->parts[i].base = parts[i].base;
    it->parts[i].length = parts[i].length < most ? parts[i].length : most;
  }
  place[0] = (long)it->parts, place[1] = count;
}

int __anabranch_inject(struct transfer *it) {
  unsigned fd = it->arguments[0], writes = is_write(it->number);
  if (fd >= DESCRIPTORS || !writes && !is_read(it->number))
    return 0;
  if (state->broken[fd][writes])
    return it->result = -state->broken[fd][writes], 1;
  for (uint64_t i = 0, offset = state->offsets[fd][writes]; i < FORCING.plan->failures && i < MOST; i++) {
    const struct failure *failure = &FORCING.failures[i];
    if (state->has_failed[i] || failure->number || failure->descriptor != fd || failure->is_write != writes)
      continue;
    if (failure->offset > offset)
      return cut(it, failure->offset - offset), 0;
    state->has_failed[i] = 1;
    if (!failure->error)
      return cut(it, failure->length), 0;
    state->broken[fd][writes] = failure->error == EINTR ? 0 : failure->error;
    return it->result = -failure->error, 1;
  }
  return 0;
}

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
  char room[128];
};

static socklen_t loopback(union address *address, int port) {
  int family = address->any.sa_family;
  if (family == AF_INET)
    address->v4 = (struct sockaddr_in){family, __builtin_bswap16(port), {__builtin_bswap32(INADDR_LOOPBACK)}};
  else
    address->v6 = (struct sockaddr_in6){family, __builtin_bswap16(port), 0, IN6ADDR_LOOPBACK_INIT};
  return family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

// The address at which a socket can be reached.
static socklen_t address_of(long fd, union address *address) {
  socklen_t length = sizeof *address;
  LINUX(getsockname, fd, address, &length);
  int is_other_v4 = address->any.sa_family == AF_INET && address->v4.sin_addr.s_addr;
  return address->any.sa_family == AF_UNIX || is_other_v4 ? length : loopback(address, __builtin_bswap16(address->v4.sin_port));
}

static int type_of(long fd) {
  int type = 0;
  LINUX(getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  return type;
}

static int put_aside(long fd) {
  int moved = LINUX(fcntl, fd, F_DUPFD_CLOEXEC, PEER_DESCRIPTORS);
  return LINUX(close, fd), moved;
}

// The next peer, with a socket of the same kind as the program's. There is none after the test's last.
static struct connection *new_peer(long fd, int family) {
  if (state->peer_count >= FORCING.plan->peers || state->peer_count == MOST)
    return 0;
  union address own = {.any = {family}};
  struct connection *peer = &state->peers[state->peer_count];
  peer->is_stream = type_of(fd) == SOCK_STREAM;
  peer->own = put_aside(LINUX(socket, family, type_of(fd), 0));
  if (family != AF_UNIX)
    LINUX(bind, peer->own, &own, loopback(&own, FIRST_PORT + state->peer_count));
  return state->peer_count++, peer;
}

static void close_if_done(struct connection *peer) {
  if (peer->is_stream && peer->arrived == FORCING.peers[peer - state->peers].length)
    LINUX(shutdown, peer->own, SHUT_WR);
}

static void send_all(struct connection *peer, long fd, int is_connected) {
  const struct peer *planned = &FORCING.peers[peer - state->peers];
  union address address;
  if (!is_connected)
    LINUX(connect, peer->own, &address, address_of(fd, &address));
  if (planned->length || !peer->is_stream)
    LINUX(sendto, peer->own, FORCING.bytes + planned->start, planned->length, MSG_NOSIGNAL | MSG_DONTWAIT);
  close_if_done(peer);
}

static struct connection *peer_of(long fd, int listens) {
  uint64_t inode = state->peer_count ? status_of(fd).st_ino : 0;
  for (struct connection *peer = state->peers; peer < state->peers + state->peer_count; peer++)
    if (inode && (listens ? peer->listener : peer->socket) == inode && S_ISSOCK(status_of(fd).st_mode))
      return peer;
  return 0;
}

// Whether the program itself has bound the address that it connects to.
static int is_own(long fd, const struct sockaddr *address, socklen_t length) {
  long probe = LINUX(socket, address->sa_family, type_of(fd), 0), error = LINUX(bind, probe, address, length);
  return LINUX(close, probe), error == -EADDRINUSE;
}

static void redirect(struct transfer *it) {
  long *a = it->arguments;
  const struct sockaddr *address = (void *)a[1];
  if (!FORCING.plan->peers || !address || address->sa_family == AF_UNIX || is_own(a[0], address, a[2]))
    return;
  struct connection *known = peer_of(a[0], 0), *peer = known ?: new_peer(a[0], address->sa_family);
  if (!peer)
    return;
  LINUX(listen, peer->own, 1);
  a[2] = address_of(peer->own, (void *)it->address);
  a[1] = (long)it->address;
  it->peer = known ? 0 : 1 + (peer - state->peers);
}

// An edge-triggered wait must learn of the next piece, although its bytes are there already. Setting this makes TCP say so.
static void announce(long fd) { LINUX(setsockopt, fd, SOL_SOCKET, SO_RCVLOWAT, &(int){1}, sizeof(int)); }

int __anabranch_before(struct transfer *it) {
  if (it->number == SYS_connect)
    redirect(it);
  struct connection *peer = is_read(it->number) ? peer_of(it->arguments[0], 0) : 0;
  if (!peer || !peer->is_stream || !has_parts(it->number) && !it->arguments[2])
    return 0;
  const struct peer *planned = &FORCING.peers[peer - state->peers];
  if (!peer->left && peer->next_piece < planned->pieces) {
    if (!(peer->left = FORCING.pieces[planned->first_piece + peer->next_piece++]))
      return announce(it->arguments[0]), it->result = -EAGAIN, 1;
    peer->arrived += peer->left;
    close_if_done(peer);
  }
  if (peer->left)
    cut(it, peer->left);
  return 0;
}

static void randomize(unsigned char *out, uint64_t length) {
  while (length-- && state->random < FORCING.plan->random)
    *out++ = FORCING.random[state->random++];
}

static void after_read(struct transfer *it) {
  long *a = it->arguments, flags = it->number == SYS_recvfrom ? a[3] : it->number == SYS_recvmsg ? a[2] : 0;
  struct connection *peer = peer_of(a[0], 0);
  if (peer && peer->left && !(flags & MSG_PEEK))
    peer->left -= it->result, announce(a[0]);
  dev_t device = FORCING.plan->random ? status_of(a[0]).st_rdev : 0;
  if (device != RANDOM && device != URANDOM)
    return;
  __typeof__(*it->parts) whole = {(void *)a[1], a[2]}, *part = has_parts(it->number) ? (void *)a[1] : &whole;
  for (uint64_t left = it->result, taken; left; left -= taken, part++)
    randomize(part->base, taken = part->length < left ? part->length : left);
}

void __anabranch_after(struct transfer *it) {
  long *a = it->arguments, number = it->number;
  unsigned fd = a[0];
  struct connection *peer;
  if (it->original && has_header(number))
    ((long *)a[1])[2] = (long)it->original, ((long *)a[1])[3] = it->original_count;
  if (it->peer) {
    peer = &state->peers[it->peer - 1];
    peer->socket = status_of(fd).st_ino;
    if (peer->is_stream)
      peer->own = put_aside(LINUX(accept, peer->own));
    send_all(peer, fd, peer->is_stream);
  }
  if (number == SYS_close && fd < DESCRIPTORS)
    state->broken[fd][0] = state->broken[fd][1] = 0;
  if (it->result < 0)
    return;
  // The end of a file counts as one byte.
  if ((is_read(number) || is_write(number)) && fd < DESCRIPTORS)
    state->offsets[fd][is_write(number)] += it->result ?: is_read(number);
  if (is_read(number))
    after_read(it);
  if (number == SYS_getrandom)
    randomize((void *)a[0], it->result);
  if ((number == SYS_accept || number == SYS_accept4) && (peer = peer_of(fd, 1)) && !peer->socket)
    peer->socket = status_of((int)it->result).st_ino;
  if (number != SYS_listen && number != SYS_bind)
    return;
  union address address;
  address_of(fd, &address);
  int is_new = number == SYS_listen ? !peer_of(fd, 1) : type_of(fd) == SOCK_DGRAM && address.any.sa_family != AF_UNIX;
  if (is_new && (peer = new_peer(fd, address.any.sa_family))) {
    *(number == SYS_listen ? &peer->listener : &peer->socket) = status_of(fd).st_ino;
    send_all(peer, fd, 0);
  }
}
