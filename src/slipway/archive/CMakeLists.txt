slipway_layer(archive USES base PRIVATE Slipway::libarchive ZLIB::ZLIB
  EXPORTS compression.hpp programs.hpp tar_reader.hpp tar_writer.hpp unpacker.hpp)
