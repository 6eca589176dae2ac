// One function called 30 times, which reads and writes memory and has a bug of its own.
// lines: all
#include <anabranch.h>
#include <stdlib.h>

static int vowels;

static int weigh(unsigned char letter, int *total) {
  if (letter == 'a' || letter == 'e' || letter == 'o')
    vowels++;
  else if (letter >= 'x' && letter <= 'z')
    *total += 5;
  else if (letter == '/')
    return 100 / (*total - 35); // BUG: division-by-zero
  return 1;
}

int main(void) {
  unsigned char word[30];
  anabranch_symbolic(word);
  int total = 0;
  for (int i = 0; i < 30; i++)
    weigh(word[i] | (i != 29) << 6, &total);
  if (vowels == 21 && total == 40)
    abort(); // BUG: abort
  return vowels;
}
