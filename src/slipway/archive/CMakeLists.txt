slipway_layer(archive USES base PRIVATE LibArchive::LibArchive)
