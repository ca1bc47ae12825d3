//go:build lab

package play

import (
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"go.yaml.in/yaml/v4"

	"anneal/internal/sandbox"
)

// startSandbox points anneal at a simulated OpenStack, and returns what logs in to its Nova.
func (w *world) startSandbox() (nova func(user string) *gophercloud.ServiceClient) {
	cloud, err := sandbox.New(sandbox.Options{})
	w.must(err)
	listener := httptest.NewServer(cloud)
	w.Cleanup(func() {
		listener.Close()
		w.must(cloud.Close())
	})
	authURL := listener.URL + sandbox.IdentityPath
	w.env = append(w.env, "OS_AUTH_URL="+authURL, "OS_USERNAME="+sandbox.Username, "OS_PASSWORD="+sandbox.Password, "OS_PROJECT_NAME="+sandbox.Project)
	return func(user string) *gophercloud.ServiceClient {
		login, err := openstack.AuthenticatedClient(w.Context(), gophercloud.AuthOptions{
			IdentityEndpoint: authURL, Username: user, TenantName: user, Password: sandbox.Password, DomainName: sandbox.Domain,
		})
		w.must(err)
		client, err := openstack.NewComputeV2(login, gophercloud.EndpointOpts{})
		w.must(err)
		client.Microversion = "2.3" // shows the user data
		return client
	}
}

// bootAll does for each of the cloud's servers what cloud-init would: it takes the
// host key from the user data, and lets the key pair in. It returns that public key.
func (w *world) bootAll(nova func(string) *gophercloud.ServiceClient, machines map[string]*server) (authorized string) {
	own, admin := nova(sandbox.Username), nova("admin")
	page, err := servers.List(own, nil).AllPages(w.Context())
	w.must(err)
	listed, err := servers.ExtractServers(page)
	w.must(err)
	for _, brief := range listed {
		whole, err := servers.Get(w.Context(), admin, brief.ID).Extract()
		w.must(err)
		text, err := base64.StdEncoding.DecodeString(*whole.Userdata)
		w.must(err)
		var config struct {
			Keys map[string]string `yaml:"ssh_keys"`
		}
		w.must(yaml.Unmarshal(text, &config))
		pair, err := keypairs.Get(w.Context(), own, whole.KeyName, nil).Extract()
		w.must(err)
		if !strings.HasPrefix(string(text), "#cloud-config\n") || machines[whole.Name] == nil {
			w.Fatalf("the server %s is not expected, or has no cloud-config", whole.Name)
		}
		authorized, machines[whole.Name].key = pair.PublicKey, keyPair{private: config.Keys["ed25519_private"]}
		machines[whole.Name].boot(authorized)
	}
	return authorized
}

func TestAClusterIsPlayedWithTheKeysThatItWasBuiltWith(t *testing.T) {
	w := newWorld(t)
	w.trustEveryone()
	nova := w.startSandbox()
	gate, inner, own, shared := w.newServer(), w.newServer(), w.ownServer(), w.newServer()
	w.file("cluster.yaml", fmt.Sprintf(`
anneal_cluster_version: 1
cloud: openstack
image: cirros
inventory: roles
ssh: {user: %s, allow: [127.0.0.1/32]}
network: {cidr: 10.30.0.0/24}
pools:
  gate: {roles: [web], constraints: allocate-public-ip=true, vars: {ansible_host: 127.0.0.1, ansible_port: %d}}
  inner: {roles: [web], vars: {ansible_host: 127.0.0.1, ansible_port: %d}}
hosts:
  %s
  %s
`, w.user, gate.port, inner.port, own.entry("own", own.key.pinned()), shared.entry("shared")))
	w.ends(w.anneal("up", "k8s", "-t", "cluster.yaml", "--yes"), 0)
	shared.boot(w.bootAll(nova, map[string]*server{"k8s-gate-0": gate, "k8s-inner-0": inner}))

	w.file("site.yml", w.read("site.yml")+`
  - raw: cd {{ inventory_dir | quote }}/.. && stat -c '%a %n' anneal*/ anneal*/* > `+w.path("modes")+`
    when: inventory_hostname == 'own'
`)
	w.ends(w.anneal("play", "k8s", "site.yml"), 0)
	for name, s := range map[string]*server{"k8s-gate-0": gate, "k8s-inner-0": inner, "own": own, "shared": shared} {
		w.ranOn(name, s)
	}
	inner.onlyThrough(gate)
	if !strings.Contains(w.read("modes"), "/key\n") {
		t.Errorf("the key was not among the run's files:\n%s", w.read("modes"))
	}
	for line := range strings.Lines(w.read("modes")) {
		if line[1:3] != "00" {
			t.Errorf("others could read %s", line)
		}
	}
	for _, s := range []*server{gate, inner} { // despite ControlPersist=30m
		s.awaitNoConnection()
	}

	inner.key = gate.key
	inner.boot("")
	w.ends(w.anneal("play", "k8s", "site.yml"), 1, "wrong host key", "the key of k8s-inner-0", "user data")
	w.ansibleNeverStarted()

	w.must(os.Remove(w.path("state.db.key")))
	w.ends(w.anneal("play", "k8s", "site.yml"), 1, "state.db.key")
}
