slipway_layer(net USES base PRIVATE CURL::libcurl OpenSSL::Crypto)
