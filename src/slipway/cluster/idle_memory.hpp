#pragma once

namespace slipway::cluster {

/// For a process that has finished starting and will mostly sleep: returns its free heap, and unmaps the
/// pages of code that it has touched. Those stay in the page cache while there is room, and come back when
/// they are needed.
void shed_idle_memory();

}  // namespace slipway::cluster
