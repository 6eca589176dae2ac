// The start of every harness that the toolchain writes. It includes nothing, so it suits any C library.
typedef unsigned char byte;
typedef unsigned long word;

void *malloc(word size);
void __anabranch_make_symbolic(void *address, word size, const char *name);
void __anabranch_assume(word condition);
word __anabranch_bound(word most, word longest, word element);
word __anabranch_pinned(word value);

static void fill(void *address, word size) { __anabranch_make_symbolic(address, size, RAW_NAME); }

// A length, each on a path of its own: the sizes of objects are then concrete, and their bytes plain. Its bound is
// `most`, which the engine may raise as far as `longest`. values.rs has the same encoding.
static word choose(word most, word longest, word element) {
  word limit = __anabranch_bound(most, longest, element), choice = 0;
  fill(&choice, most <= 255 ? 1 : 4);
  __anabranch_assume(choice <= limit);
  if (most < 255 && limit >= 255 && choice == 255) {
    fill(&choice, 4);
    __anabranch_assume((choice >= 255) & (choice <= limit));
  }
  // Short lengths come first. A long one is found by bisection, so that its path does not fork once for each byte.
  word count = __anabranch_pinned(choice);
  for (; count != choice; count++)
    if (count == 255) {
      for (count++; count < limit;) {
        word middle = (count + limit) / 2;
        if (choice <= middle)
          limit = middle;
        else
          count = middle + 1;
      }
      break;
    }
  return count;
}

// `count` characters from 1 to `greatest`, and their terminator.
static byte *text(word count, byte greatest) {
  byte *characters = malloc(count + 1);
  fill(characters, count);
  for (word i = 0; i < count; i++)
    __anabranch_assume((characters[i] != 0) & (characters[i] <= greatest));
  characters[count] = 0;
  return characters;
}

// `offset` and `width` count bits.
static word field(const byte *object, word offset, word width) {
  word bits = 0;
  __builtin_memcpy(&bits, object + offset / 8, width > 56 ? 8 : (offset % 8 + width + 7) / 8);
  return bits >> offset % 8 & ~0ul >> (64 - width);
}
