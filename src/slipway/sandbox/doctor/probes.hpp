#pragma once

#include "slipway/base/fs/files.hpp"

// Each tries one thing that a sandbox needs, in namespaces that are gone again on return. It returns 0, or
// the `errno` with which the kernel refused.
namespace slipway::sandbox::probe {

int namespaces();
/// A new mount of a file system that needs no source: "proc", "sysfs", "cgroup2".
int kernel_file_system(const char* type);
/// An overlay whose writable layer is in `directory`.
int overlay(const Path& directory);
/// A network interface: "bridge", "veth".
int link(const char* kind);
/// A chain of nftables that masquerades.
int address_translation();

}  // namespace slipway::sandbox::probe
