#include "slipway/archive/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "slipway/base/error.hpp"
#include "slipway/base/handle.hpp"

namespace slipway::archive {
namespace {

constexpr std::size_t block_size = 131'072;
constexpr int with_gzip_header = MAX_WBITS + 16;

void aim(z_stream& stream, std::string& block) {
  stream.next_out = reinterpret_cast<Bytef*>(block.data());
  stream.avail_out = static_cast<uInt>(block.size());
}

void feed(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

// These two return whether the content ended where a compressed stream did.

bool gunzip(const FileSlice& content, const ByteSink& sink, const Deadline& deadline) {
  z_stream stream{};
  if (inflateInit2(&stream, with_gzip_header) != Z_OK) throw std::bad_alloc{};
  const Handle<z_stream, inflateEnd> cleanup{&stream};
  std::string block(block_size, '\0');
  bool ended = false;
  const auto take = [&](std::string_view bytes) {
    feed(stream, bytes);
    do {
      if (ended) inflateReset(&stream);  // gzip files may stand one after another
      aim(stream, block);
      const int result = inflate(&stream, Z_NO_FLUSH);
      if (result < 0 && result != Z_BUF_ERROR) throw Error{"its gzip data is damaged"};
      ended = result == Z_STREAM_END;
      sink({block.data(), block.size() - stream.avail_out});
    } while (stream.avail_in > 0 || (stream.avail_out == 0 && !ended));
  };
  content.copy_to(take, deadline);
  return ended;
}

bool unzstd(const FileSlice& content, const ByteSink& sink, const Deadline& deadline) {
  const Handle<ZSTD_DCtx, ZSTD_freeDCtx> context{ZSTD_createDCtx()};
  if (!context) throw std::bad_alloc{};
  std::string block(ZSTD_DStreamOutSize(), '\0');
  std::size_t still_expected = 1;
  const auto take = [&](std::string_view bytes) {
    for (ZSTD_inBuffer input{bytes.data(), bytes.size(), 0}; input.pos < input.size;) {
      ZSTD_outBuffer output{block.data(), block.size(), 0};
      still_expected = ZSTD_decompressStream(context.get(), &output, &input);
      if (ZSTD_isError(still_expected) != 0) throw Error{"its zstd data is damaged"};
      sink({block.data(), output.pos});
    }
  };
  content.copy_to(take, deadline);
  return still_expected == 0;
}

}  // namespace

Compression compression_of(const FileSlice& content) {
  const auto magic = content.head(4);
  if (magic.starts_with("\x1f\x8b")) return Compression::gzip;
  return magic == "\x28\xb5\x2f\xfd" ? Compression::zstd : Compression::none;
}

void decompress(const FileSlice& content, const ByteSink& sink, const Deadline& deadline) {
  const auto compression = compression_of(content);
  if (compression == Compression::none) return content.copy_to(sink, deadline);
  const auto decode = compression == Compression::gzip ? gunzip : unzstd;
  if (!decode(content, sink, deadline)) throw Error{"its compressed data ends early"};
}

Gzip::Gzip(ByteSink sink)
    : sink_{std::move(sink)}, stream_{std::make_unique<z_stream>()}, block_(block_size, '\0') {
  constexpr int memory_level = 8;
  if (deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc{};
  }
}

Gzip::~Gzip() {
  deflateEnd(stream_.get());
}

void Gzip::add(std::string_view bytes) {
  feed(*stream_, bytes);
  drain(Z_NO_FLUSH);
}

void Gzip::finish() {
  drain(Z_FINISH);
}

void Gzip::drain(int flush) {
  do {
    aim(*stream_, block_);
    deflate(stream_.get(), flush);
    sink_({block_.data(), block_.size() - stream_->avail_out});
  } while (stream_->avail_out == 0);
}

}  // namespace slipway::archive
