slipway_layer(cluster USES base document net components oci kube controller sandbox
  EXPORTS cluster.hpp control.hpp envtest/stand_ins.hpp network/firewall/cni.hpp node/config.hpp node/exec.hpp node/requests.hpp packing.hpp
          pool/keeper.hpp pool/pool.hpp resolution.hpp state/directory.hpp state/failure_record.hpp state/keys.hpp state/system.hpp
          supervisor/standalone.hpp supervisor/supervisor.hpp timeouts.hpp user_kubeconfig.hpp)
