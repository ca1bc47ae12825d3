package openstack

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/sandbox"
	"anneal/internal/value"
)

// environment replaces the OS_* variables, and moves to a directory with the files.
func environment(t *testing.T, variables string, files map[string]string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("OS_CLIENT_CONFIG_FILE", filepath.Join(dir, "clouds.yaml"))
	for variable := range strings.FieldsSeq(variables) {
		name, text, _ := strings.Cut(variable, "=")
		t.Setenv(name, text)
	}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCredentials(t *testing.T) {
	cloud, err := sandbox.New(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	server, secure := httptest.NewServer(cloud), httptest.NewTLSServer(cloud)
	defer server.Close()
	defer secure.Close()
	elsewhere := httptest.NewServer(http.RedirectHandler(server.URL+sandbox.IdentityPath+"/auth/tokens", http.StatusTemporaryRedirect))
	defer elsewhere.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))

	account := " OS_USERNAME=demo OS_PASSWORD=sandbox OS_PROJECT_NAME=demo "
	openrc := "OS_AUTH_URL=" + server.URL + sandbox.IdentityPath + account
	overTLS := "OS_AUTH_URL=" + secure.URL + sandbox.IdentityPath + account
	entry := "clouds: {c: {auth: {auth_url: '" + server.URL + "/identity', username: demo, project_name: demo"
	for _, c := range []struct{ name, cloud, variables, clouds, secure, problem string }{
		{name: "an openrc file from the dashboard", variables: openrc + "OS_USER_DOMAIN_NAME=Default OS_PROJECT_DOMAIN_ID=default OS_INTERFACE=public OS_REGION_NAME=RegionOne"},
		{name: "domains by both id and name", variables: openrc + "OS_USER_DOMAIN_NAME=Default OS_USER_DOMAIN_ID=default OS_PROJECT_DOMAIN_ID=default OS_PROJECT_DOMAIN_NAME=Default"},
		{name: "no domain, and a tenant", variables: openrc + "OS_PROJECT_NAME= OS_TENANT_NAME=demo"},
		{name: "an interface in its old form", variables: openrc + "OS_ENDPOINT_TYPE=publicURL"},
		{name: "a private CA in clouds.yaml", cloud: "c", clouds: strings.Replace(entry, server.URL, secure.URL, 1) + ", password: sandbox}, cacert: ca.pem}}"},
		{name: "a private CA", variables: overTLS + "OS_CACERT=ca.pem"},
		{name: "no verification", variables: overTLS + "OS_INSECURE=true"},
		{name: "the flag beats OS_CLOUD", cloud: "c", variables: "OS_CLOUD=other", clouds: entry + ", password: sandbox}}}"},
		{name: "the password in secure.yaml", variables: "OS_CLOUD=c", clouds: entry + "}}}", secure: "clouds: {c: {auth: {password: sandbox}}}"},
		{name: "a file from Windows", cloud: "c", clouds: "\ufeff---\r\n" + entry + ",\r\n password: sandbox}}}\r\n"},
		{name: "a key given twice", cloud: "c", clouds: entry + ", password: old, password: sandbox}}}"},
		{name: "the password in the environment", cloud: "c", variables: "OS_PASSWORD=sandbox", clouds: entry + "}}}"},

		{name: "nothing", problem: "--os-cloud"},
		{name: "no file", cloud: "c", problem: "OS_CLIENT_CONFIG_FILE"},
		{name: "a wrong name", cloud: "d", clouds: entry + "}}}", problem: `has no cloud "d"`},
		{name: "no auth", cloud: "c", clouds: "clouds: {c: {region_name: x}}", problem: "no auth section"},
		{name: "a broken file", cloud: "c", clouds: "clouds: {c: hunter2}", problem: "no auth section"},
		{name: "a tab", cloud: "c", clouds: "clouds:\n  c:\n\tauth: hunter2", problem: "line 3 is indented with a tab"},
		{name: "a no-break space", cloud: "c", clouds: "clouds:\n  c:\n    a:\u00a0hunter2\n    b: c", problem: "no-break space"},
		{name: "a password that needs quotes", cloud: "c", clouds: entry + ", password: *hunter2}}}", problem: "quote text that starts with *"},
		{name: "no password", variables: openrc + "OS_PASSWORD=", problem: "OS_PASSWORD"},
		{name: "half an application credential", variables: openrc + "OS_APPLICATION_CREDENTIAL_ID=x", problem: "OS_APPLICATION_CREDENTIAL_SECRET"},
		{name: "a wrong password", variables: openrc + "OS_PASSWORD=hunter2", problem: "refused the credentials"},
		{name: "a wrong region", variables: openrc + "OS_REGION_NAME=Mars", problem: "one of: RegionOne"},
		{name: "no scheme", variables: account + "OS_AUTH_URL=127.0.0.1:1", problem: "not an http or https URL"},
		{name: "an unknown CA", variables: overTLS, problem: "CA certificate"},
		{name: "a redirect", variables: account + "OS_AUTH_URL=" + elsewhere.URL, problem: "does not follow"},
		{name: "a misspelt interface", cloud: "c", clouds: entry + ", password: sandbox}, interface: internl}}", problem: `no interface "internl"`},
		{name: "a misspelt OS_INTERFACE", variables: openrc + "OS_INTERFACE=private", problem: `no interface "private"`},
		{name: "an override in the environment beats the file's", cloud: "c", variables: "OS_NETWORK_ENDPOINT_OVERRIDE=" + server.URL + "/variable",
			clouds: entry + ", password: sandbox}, network_endpoint_override: '" + server.URL + "/file'}}", problem: "/variable/v2.0/networks"},
		{name: "an override", cloud: "c", clouds: entry + ", password: sandbox}, network_endpoint_override: '" + server.URL + "/nowhere'}}", problem: "/nowhere/v2.0/networks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := map[string]string{"ca.pem": authority}
			for name, text := range map[string]string{"clouds.yaml": c.clouds, "secure.yaml": c.secure} {
				if text != "" {
					files[name] = text
				}
			}
			environment(t, c.variables, files)
			err := useCloud(t, c.cloud)
			if (err == nil) != (c.problem == "") || err != nil && (!strings.Contains(err.Error(), c.problem) || strings.Contains(err.Error(), "hunter2")) {
				t.Errorf("got %v, want %q", err, c.problem)
			}
		})
	}
}

func useCloud(t *testing.T, name string) error {
	credentials, err := LoadCredentials(name)
	if err != nil {
		return err
	}
	cloud, err := Connect(t.Context(), credentials)
	if err != nil {
		return err
	}
	if cloud.ProjectName() != sandbox.Project || cloud.ProjectID() == "" || cloud.Region() != sandbox.Region {
		t.Errorf("connected to %s (%s) in %s", cloud.ProjectName(), cloud.ProjectID(), cloud.Region())
	}
	catalog := resource.NewCatalog()
	Register(catalog, cloud)
	_, err = catalog.Lookups["neutron.network"](t.Context(), "ext-net")
	return err
}

func TestACloudsFileMayEndInYml(t *testing.T) {
	environment(t, "OS_CLIENT_CONFIG_FILE=", map[string]string{"clouds.yml": "clouds: {c: {auth: {auth_url: 'http://127.0.0.1/v3', username: u, password: p}}}"})
	if credentials, err := LoadCredentials("c"); credentials.auth.Username != "u" {
		t.Errorf("got user %q, %v", credentials.auth.Username, err)
	}
}

func TestAnApplicationCredentialIsSentAlone(t *testing.T) {
	environment(t, "OS_AUTH_URL=http://127.0.0.1/v3 OS_APPLICATION_CREDENTIAL_ID=id OS_APPLICATION_CREDENTIAL_SECRET=secret OS_PROJECT_NAME=left OS_PASSWORD=over", nil)
	credentials, err := LoadCredentials("")
	if err != nil {
		t.Fatal(err)
	}
	scope, _ := credentials.auth.ToTokenV3ScopeMap()
	body, err := credentials.auth.ToTokenV3CreateMap(scope)
	if err != nil {
		t.Fatal(err)
	}
	want := `{auth: {scope: null, identity: {methods: [application_credential], application_credential: {id: id, secret: secret}}}}`
	if err := fits(value.Of(body), parseYAML(t, want)); err != nil {
		t.Error(err)
	}
}
