slipway_layer(cluster USES base document net components oci kube controller sandbox
  EXPORTS node/access.hpp node/config.hpp pool/keeper.hpp pool/pool.hpp preparation.hpp resolution.hpp
          state/directory.hpp state/failure_record.hpp state/keys.hpp supervisor/control.hpp supervisor/supervised.hpp
          supervisor/supervisor.hpp timeouts.hpp)
