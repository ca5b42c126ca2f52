#include "exec/kubernetes/api/access.h"

#include <fmt/core.h>

#include "exec/kubernetes/api/kubeconfig.h"
#include "net/tcp.h"
#include "os/files.h"
#include "os/machine.h"
#include "spec/kubernetes_config.h"
#include "spec/text.h"

namespace corq::exec::kubernetes {
namespace {

Access pod_account(const ClusterHints& hints) {
  const bool is_ipv6 = hints.service_host.find(':') != std::string::npos;
  const std::string address =
      fmt::format("https://{}:{}", is_ipv6 ? "[" + hints.service_host + "]" : hints.service_host,
                  hints.service_port.empty() ? "443" : hints.service_port);
  const std::optional<net::Url> url = net::Url::parse(address);
  if (!url) {
    throw invalid(fmt::format("KUBERNETES_SERVICE_HOST and _PORT give {}, which is no address",
                              spec::in_quotes(address)));
  }
  const std::string place = "the pod's service account";
  const std::string name_space =
      os::try_read_file(hints.account_folder + "/namespace").value_or("");
  return {.url = *url,
          .authority = {.file = hints.account_folder + "/ca.crt", .place = place},
          .token = {.file = hints.account_folder + "/token", .place = place},
          .name_space = std::string(spec::trimmed(name_space))};
}

/// As with kubectl, those that do not exist are passed over.
std::vector<std::string> existing_files(const std::string& list) {
  std::vector<std::string> files = os::split(list, ':');
  std::erase_if(files, [](const std::string& file) { return !os::exists(file); });
  if (files.empty()) {
    throw invalid(
        fmt::format("KUBECONFIG is {}, but there is no such file", spec::printable(list)));
  }
  return files;
}

Access first_access(const spec::KubernetesConfig& config, const ClusterHints& hints) {
  if (!config.kubeconfig.empty()) {
    return read_kubeconfig({config.kubeconfig}, config.context);
  }
  if (!hints.kubeconfig.empty()) {
    return read_kubeconfig(existing_files(hints.kubeconfig), config.context);
  }
  const bool is_in_pod = !hints.service_host.empty() && config.context.empty();
  if (is_in_pod && os::exists(hints.account_folder + "/token")) {
    return pod_account(hints);
  }
  if (const std::string own = hints.home + "/.kube/config"; os::exists(own)) {
    return read_kubeconfig({own}, config.context);
  }
  throw invalid(is_in_pod ? "this pod has no service account token; set its "
                            "`automountServiceAccountToken`, or `kubeconfig` in corq's config"
                          : "there is no kubeconfig; set KUBECONFIG, or put "
                            "`kubernetes: {kubeconfig: PATH}` in the config");
}

}  // namespace

ClusterHints ClusterHints::of_process() {
  const auto variable = [](const char* name) {
    return os::environment_variable(name).value_or("");
  };
  return {.kubeconfig = variable("KUBECONFIG"),
          .home = variable("HOME"),
          .service_host = variable("KUBERNETES_SERVICE_HOST"),
          .service_port = variable("KUBERNETES_SERVICE_PORT")};
}

Access find_access(const spec::KubernetesConfig& config, const ClusterHints& hints) {
  Access access = first_access(config, hints);
  if (!config.name_space.empty()) {
    access.name_space = config.name_space;
  } else if (access.name_space.empty()) {
    access.name_space = "default";
  }
  return access;
}

}  // namespace corq::exec::kubernetes
