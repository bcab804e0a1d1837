slipway_layer(apply USES base document net components kube
  EXPORTS input/manifest.hpp input/sources.hpp operations.hpp problems.hpp remove/contents.hpp
          remove/namespace_sweep.hpp stage.hpp wait/observer.hpp wait/readiness_judge.hpp write/comparison.hpp
          write/sequence.hpp write/takeover.hpp)
