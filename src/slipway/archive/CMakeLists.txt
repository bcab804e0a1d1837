slipway_layer(archive USES base PRIVATE Slipway::libarchive ZLIB::ZLIB)
