#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/url.h"

namespace corq::spec {
struct KubernetesConfig;
}

namespace corq::exec::kubernetes {

/// A token, certificate or key: given in place, or in a file that may be replaced at any time.
struct Material {
  std::string content;
  std::string file;
  std::string place;  ///< Starts an error, as in "/etc/kubeconfig:9: client-key".

  bool is_given() const { return !content.empty() || !file.empty(); }
};

/// A program that prints credentials.
struct Plugin {
  std::string api_version;
  std::vector<std::string> command;
  std::vector<std::string> environment;  ///< Each as NAME=VALUE.
  bool wants_cluster = false;
  std::string cluster_config;  ///< JSON that the cluster's entry has for plugins.
  std::string install_hint;
  std::string place;
};

/// Where the API server is, and how each side proves who it is.
struct Access {
  net::Url url;
  std::string path_prefix;
  std::string server_name;  ///< What its certificate must be for, if not the URL's host.
  bool trusts_anyone = false;
  Material authority;

  Material token;
  Material certificate;
  Material key;
  std::optional<Plugin> plugin;

  std::string name_space;

  std::string server() const { return url.text() + path_prefix; }
};

/// What the process is told of a cluster.
struct ClusterHints {
  std::string kubeconfig;  ///< Paths with colons between them.
  std::string home;
  std::string service_host;
  std::string service_port;
  std::string account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";

  static ClusterHints of_process();
};

/// From the config's kubeconfig, or else KUBECONFIG, the pod's account or ~/.kube/config.
Access find_access(const spec::KubernetesConfig& config, const ClusterHints& hints);

}  // namespace corq::exec::kubernetes
