#pragma once

#include <map>
#include <string>

#include "slipway/document/json.hpp"

// Small objects for tests, each made from the one before. They name no namespace.
namespace slipway::testkit {

Json make_container(const std::string& name, const std::string& image, int port);

/// One replica, labelled `app` with the container's name.
Json make_deployment(const Json& container);

/// Each of the containers' ports, under the number that `ports` gives for it or else its own.
Json make_service(const Json& deployment, const std::string& type = "ClusterIP",
                  const std::map<int, int>& ports = {});

/// Leads the paths with this prefix to the Service's first port.
Json make_ingress(const Json& service, const std::string& path, const StringMap& annotations = {});

/// A List of a ConfigMap with the script, and a Job that runs it once with `shell`.
Json make_shell_job(const std::string& name, const std::string& image, const std::string& script,
                    std::vector<std::string> shell = {"/bin/sh"});

}  // namespace slipway::testkit
