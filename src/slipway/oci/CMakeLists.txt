slipway_layer(oci USES base document net archive components
  EXPORTS dockerfile/build.hpp image.hpp image_archive.hpp pack/base_files.hpp pack/host_program.hpp pack/pack.hpp reference.hpp
          registry/credentials.hpp registry/pull.hpp registry/push.hpp registry/session.hpp store.hpp)
