// What was printed before the redirection would go to the file.
// incomplete: unsupported
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  printf("early");
  dup2(creat("log", 0600), 1);
}
