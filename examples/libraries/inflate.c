// Inflates a few symbolic bytes with zlib, as raw deflate data and as a zlib stream. See docs/guides/builds.md.
#include <anabranch.h>
#include <stdio.h>
#include <zlib.h>

#ifndef SIZE
#define SIZE 3
#endif

int main(void) {
  unsigned char input[SIZE], output[16];
  anabranch_symbolic(input);

  if (anabranch_bool("has_header")) {
    uLongf length = sizeof output;
    int status = uncompress(output, &length, input, sizeof input);
    anabranch_assert(length <= sizeof output);
    puts(zError(status));
    return status != Z_OK;
  }

  z_stream stream = {.next_in = input, .avail_in = sizeof input, .next_out = output, .avail_out = sizeof output};
  anabranch_assert(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
  int status = inflate(&stream, Z_FINISH);
  anabranch_assert(stream.total_in + stream.avail_in == sizeof input);
  anabranch_assert((status == Z_DATA_ERROR) == (stream.msg != NULL));
  printf("%s, %lu bytes\n", stream.msg ? stream.msg : zError(status), stream.total_out);
  inflateEnd(&stream);
  return status != Z_STREAM_END;
}
