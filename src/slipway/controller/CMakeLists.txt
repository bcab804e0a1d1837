slipway_layer(controller USES base document kube
  EXPORTS election.hpp follower.hpp work_queue.hpp workers.hpp)
