slipway_layer(net USES base PRIVATE Boost::headers CURL::libcurl OpenSSL::SSL
  EXPORTS http/answer_follower.hpp http/client.hpp http/download.hpp http/redirects.hpp http/retries.hpp http/server.hpp http/url.hpp
          http/websocket.hpp socket/address.hpp socket/fd_message.hpp socket/forwarder.hpp socket/peer_user.hpp
          socket/acceptor.hpp socket/sockets.hpp tls/ca_bundle.hpp tls/certificates.hpp tls/server_session.hpp)

if(SLIPWAY_SANITIZE STREQUAL "thread")
  # GCC warns that it cannot follow Asio's fences.
  target_compile_options(slipway_net PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
