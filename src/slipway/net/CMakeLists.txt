slipway_layer(net USES base PRIVATE Boost::headers CURL::libcurl OpenSSL::Crypto
  HEADERS response.hpp)
