// Inflates stdin with zlib, as a gzip file or a zlib stream. It is meant for --corpus: see docs/guides/real-inputs.md.
#include <anabranch.h>
#include <unistd.h>
#include <zlib.h>

int main(void) {
  static unsigned char input[4096], output[1024], name[16], comment[16], extra[16];
  z_stream stream = {.next_in = input, .avail_in = read(0, input, sizeof input)};
  gz_header header = {.name = name, .name_max = sizeof name, .comment = comment, .comm_max = sizeof comment,
                      .extra = extra, .extra_max = sizeof extra};
  anabranch_assert(inflateInit2(&stream, 32 + MAX_WBITS) == Z_OK && inflateGetHeader(&stream, &header) == Z_OK);
  int status = Z_OK;
  while (status == Z_OK && stream.total_out < 8192) {
    stream.next_out = output;
    stream.avail_out = sizeof output;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status != Z_STREAM_END;
}
