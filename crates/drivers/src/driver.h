// The start of every harness that the toolchain writes. It includes nothing, so it suits any C library.
typedef unsigned char byte;
typedef unsigned long word;

void *malloc(word size);
void __anabranch_make_symbolic(void *address, word size, const char *name);
void __anabranch_assume(word condition);
void __anabranch_result(const void *address, word size);

static void fill(void *address, word size) { __anabranch_make_symbolic(address, size, RAW_NAME); }

// Any number up to `most`, each on a path of its own: the sizes of objects are then concrete, and their bytes plain.
static word choose(word most, word size) {
  word choice = 0, count = 0;
  fill(&choice, size);
  __anabranch_assume(choice <= most);
  while (count != choice)
    count++;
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
