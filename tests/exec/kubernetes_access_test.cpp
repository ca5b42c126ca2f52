#include <fmt/core.h>
#include <gmock/gmock.h>

#include "exec/kubernetes/api/credentials.h"
#include "spec/kubernetes_config.h"
#include "support/refusal.h"
#include "support/scoped.h"

namespace corq::exec::kubernetes {
namespace {

using std::chrono::seconds;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// The cluster's fields are on line 5, and the user's on line 8.
std::string kubeconfig(std::string_view cluster, std::string_view user) {
  return fmt::format(R"(current-context: lab
contexts: [{{name: lab, context: {{cluster: c, user: u}}}}]
clusters:
- name: c
  cluster: {{{}}}
users:
- name: u
  user: {{{}}}
)",
                     cluster, user);
}

std::string with_user(std::string_view user) {
  return kubeconfig("server: 'https://lab.invalid'", user);
}

std::string with_cluster(std::string_view cluster) {
  return kubeconfig(cluster, "token: s3cret");
}

class KubernetesAccess : public testing::Test {
 protected:
  std::string write(const std::string& name, const std::string& text) const {
    os::make_directories(os::parent_of(folder.file(name)));
    os::replace_file(folder.file(name), text);
    return folder.file(name);
  }

  Access read(const std::string& text) const {
    return find_access({.kubeconfig = write("config", text)}, {});
  }

  /// With a plugin that is this shell script.
  Access with_plugin(const std::string& script) const {
    return read(with_user(fmt::format(
        "exec: {{apiVersion: client.authentication.k8s.io/v1, command: sh, args: ['{}'], "
        "env: [{{name: WHO, value: ada}}], provideClusterInfo: true}}",
        write("plugin", script))));
  }

  TemporaryFolder folder;
  Interruption interruption;
};

TEST_F(KubernetesAccess, TakesAPathPrefixAndPathsRelativeToTheFile) {
  const Access access = read(kubeconfig(
      "server: 'https://[::1]:6443/k8s/c1/', certificate-authority: pki/ca, tls-server-name: api",
      "client-certificate: /etc/me.crt, client-key-data: a2V5, token: old, tokenFile: token"));

  EXPECT_EQ(access.server(), "https://[::1]:6443/k8s/c1");
  EXPECT_EQ(access.server_name, "api");
  EXPECT_EQ(access.authority.file, folder.file("pki/ca"));
  EXPECT_EQ(access.certificate.file, "/etc/me.crt");
  EXPECT_EQ(access.key.content, "key");
  EXPECT_EQ(access.token.file, folder.file("token"));
  EXPECT_EQ(access.name_space, "default");
}

TEST_F(KubernetesAccess, MergesFilesSoThatTheFirstToDefineANameWins) {
  const std::string first = write("a/config", R"(
contexts: [{name: other, context: {cluster: c, user: u, namespace: vision}}]
users: [{name: u, user: {tokenFile: token}}])");
  const ClusterHints hints{.kubeconfig = fmt::format("{}:{}::{}", folder.file("missing"), first,
                                                     write("b/config", with_user("token: t")))};

  EXPECT_EQ(find_access({}, hints).token.file, folder.file("a/token"));
  EXPECT_EQ(find_access({}, hints).server(), "https://lab.invalid:443");
  EXPECT_EQ(find_access({.context = "other"}, hints).name_space, "vision");
  EXPECT_EQ(find_access({.context = "other", .name_space = "corq"}, hints).name_space, "corq");
  EXPECT_THAT(refusal([&] { find_access({.context = "othr"}, hints); }),
              HasSubstr(R"(there is no context "othr"; did you mean "other"?)"));
}

TEST_F(KubernetesAccess, PrefersThePodsAccountToTheHomeFolder) {
  ClusterHints hints{.home = folder.file("home"), .account_folder = folder.file("account")};
  EXPECT_THAT(refusal([&] { find_access({}, hints); }), HasSubstr("there is no kubeconfig"));

  write("home/.kube/config", with_user("token: t"));
  write("account/token", "t");
  write("account/namespace", "corq\n");
  EXPECT_EQ(find_access({}, hints).url.host, "lab.invalid");

  hints.service_host = "fd00::1";
  hints.service_port = "443";
  EXPECT_EQ(find_access({}, hints).server(), "https://[fd00::1]:443");
  EXPECT_EQ(find_access({}, hints).name_space, "corq");
}

TEST_F(KubernetesAccess, SendsNoCredentialsInTheClear) {
  EXPECT_FALSE(read(with_cluster("server: 'http://127.0.0.1:8001'")).token.is_given());
}

TEST_F(KubernetesAccess, NamesThePlaceOfAMistakeAndShowsNoSecret) {
  const std::string server = "server: 'https://lab.invalid', ";
  const std::vector<BadInput> cases{
      {with_cluster(""), "config:5: server: this is missing"},
      {with_cluster("server: 'https://me:s3cret@lab'"), "config:5: server: expected a URL"},
      {with_cluster(server + "proxy-url: 'http://s3cret@p'"), "5: proxy-url: corq does not"},
      {with_cluster(server + "certificate-authority-data: czNjcmV0"), "holds no certificate"},
      {with_cluster(server + "certificate-authority: gone"), "config:5: certificate-authority: "},
      {with_cluster(server + "certificate-authority: a, insecure-skip-tls-verify: yes"), "either"},
      {with_user("auth-provider: {config: {id-token: s3cret}}"), "8: auth-provider: corq does not"},
      {with_user("username: me, password: s3cret"), "config:8: username: corq does not"},
      {with_user("token: s3cret, as: ada"), "config:8: as: corq does not"},
      {with_user(R"(token: "s3cret\r\nHost: x")"), "config:8: token: a token must be one line"},
      {with_user("client-key-data: 's3cret!'"), "config:8: client-key-data: this is not valid"},
      {with_user("client-key-data: DATA+OMITTED"), "--raw"},
      {with_user("client-key-data: czNjcmV0"), "must be given together"},
      {with_user("exec: s3cret"), "config:8: exec: expected `key: value` pairs"},
      {with_user("exec: {apiVersion: v1alpha1, command: x}"), "config:8: apiVersion: expected"},
      {with_user("token: s3cret\xe9"), "not UTF-8"},
      {R"({"users": [{"user": {"token": "s3cret)", "config:1: not valid"},
      {"s3cret", "config:1: expected `key: value` pairs"},
      {"", "there is no `current-context`"},
  };
  for (const BadInput& bad : cases) {
    EXPECT_THAT(refusal([&] { const Credentials credentials(read(bad.text), seconds(60)); }),
                AllOf(HasSubstr(bad.complaint), Not(HasSubstr("s3cret"))));
  }
}

TEST_F(KubernetesAccess, ReadsATokenFileAgainAndOutlastsItsAbsence) {
  write("token", "first\n");
  Credentials credentials(read(with_user("tokenFile: token")), seconds(60));
  const Credential first = credentials.current(interruption);

  write("token", "the-second\n");
  EXPECT_EQ(first.token, "first");
  EXPECT_EQ(credentials.current(interruption), (Credential{"the-second", first.tls}));

  os::remove_tree(folder.file("token"));
  EXPECT_EQ(credentials.current(interruption).token, "the-second");
}

TEST_F(KubernetesAccess, GivesAPluginItsVariablesAndTheCluster) {
  const Access access = with_plugin(R"(echo "$KUBERNETES_EXEC_INFO" > "$0.info"
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
  "status": {"token": "'$WHO'", "expirationTimestamp": "2030-01-01T00:00:00Z"}}')");

  const Issued issued = run_plugin(access, "", seconds(60), interruption);

  EXPECT_THAT(access.plugin->command, ElementsAre("sh", folder.file("plugin")));
  EXPECT_EQ(issued.token, "ada");
  EXPECT_EQ(issued.expires_at, Time(seconds(1'893'456'000)));
  EXPECT_THAT(os::read_file(folder.file("plugin.info"), 4096),
              AllOf(HasSubstr(R"("interactive":false)"), HasSubstr("https://lab.invalid:443")));
}

TEST_F(KubernetesAccess, SaysWhyAPluginGaveNothing) {
  const std::vector<BadInput> cases{
      {"echo s3cret; echo log in first >&2; exit 1", "8: exec: the plugin sh failed: log in first"},
      {"echo s3cret", "printed no ExecCredential"},
      {R"(echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}')",
       "gave neither a token nor a certificate"},
      {"yes s3cret", "printed far more"},
  };
  for (const BadInput& bad : cases) {
    EXPECT_THAT(refusal([&] { run_plugin(with_plugin(bad.text), "", seconds(60), interruption); }),
                AllOf(HasSubstr(bad.complaint), Not(HasSubstr("s3cret"))));
  }
  EXPECT_THAT(
      refusal([&] { run_plugin(with_plugin("sleep 600"), "", Duration(50), interruption); }),
      HasSubstr("did not end within 50ms"));
}

}  // namespace
}  // namespace corq::exec::kubernetes
