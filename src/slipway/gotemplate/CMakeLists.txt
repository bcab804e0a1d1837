slipway_layer(gotemplate USES base document PRIVATE Slipway::re2 OpenSSL::Crypto ZLIB::ZLIB
  EXPORTS template.hpp)
