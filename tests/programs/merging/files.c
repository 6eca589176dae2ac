// The kernel's data differs: a file's contents, a position and the umask.
// lines: all
#include <anabranch.h>
#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  char in[6], back[4];
  anabranch_symbolic(in);
  int file = open("log", O_RDWR | O_CREAT, 0600);
  for (int i = 0; i < 4; i++) {
    if (in[i] == 'y')
      write(file, "+", 1);
    else
      write(file, "-", 1);
  }
  if (in[4] == 'u')
    umask(077);
  if (in[5] == 's')
    lseek(file, 1, SEEK_SET);
  else
    lseek(file, 0, SEEK_SET);
  int count = read(file, back, sizeof back);
  assert((count == 3) == (in[5] == 's') && (back[0] == '+') == (in[4 - count] == 'y'));
  assert(umask(0) != 077 || count != 3 || back[2] != '+'); // BUG: assertion
  return back[1];
}
