long read(int fd, void *buffer, unsigned long size);

int main(void) {
  char byte = 0;
  read(0, &byte, 1);
  return 100 / (byte - 'x') > 0;
}
