slipway_layer(archive USES base PRIVATE Slipway::libarchive Slipway::libdeflate ZLIB::ZLIB
  EXPORTS compression.hpp parallel_gzip.hpp programs.hpp tar_reader.hpp tar_writer.hpp unpacker.hpp)
