package openstack

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
)

// Credentials say which cloud to use, and as whom.
type Credentials struct {
	auth         gophercloud.AuthOptions
	endpoint     gophercloud.EndpointOpts
	overrides    map[string]string // by service type
	overriddenBy map[string]string // the setting that gave each override
	tls          *tls.Config
}

// PasswordCredentials are those of a user and a project in the same domain.
func PasswordCredentials(authURL, user, password, project, domain, region string) Credentials {
	return Credentials{
		auth:     gophercloud.AuthOptions{IdentityEndpoint: authURL, Username: user, Password: password, TenantName: project, DomainName: domain},
		endpoint: gophercloud.EndpointOpts{Region: region, Availability: gophercloud.AvailabilityPublic},
	}
}

// LoadCredentials reads the named entry of clouds.yaml, else the one that
// OS_CLOUD names, else the OS_* variables that an openrc file sets.
func LoadCredentials(cloudName string) (Credentials, error) {
	if cloudName = cmp.Or(cloudName, os.Getenv("OS_CLOUD")); cloudName != "" {
		return fromCloudsFile(cloudName)
	}
	if os.Getenv("OS_AUTH_URL") == "" {
		return Credentials{}, errors.New("no OpenStack credentials: name an entry of clouds.yaml with --os-cloud or OS_CLOUD, or source an openrc file")
	}
	return fromEnvironment()
}

const overrideSuffix = "_endpoint_override"

var quotedText = regexp.MustCompile("`[^`]*`|'[^']*'")

// withoutQuotes drops what a YAML error quotes from the file: it may be a password.
func withoutQuotes(err error) error {
	return errors.New(quotedText.ReplaceAllString(err.Error(), "..."))
}

// variables returns OS_* as the settings of clouds.yaml that they spell.
func variables() map[string]any {
	settings := map[string]any{}
	for _, variable := range os.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		if name, ok := strings.CutPrefix(name, "OS_"); ok && text != "" {
			settings[strings.ToLower(name)] = text
		}
	}
	return settings
}

func fromEnvironment() (Credentials, error) {
	settings := variables()
	auth := maps.Clone(settings)
	auth["project_id"] = cmp.Or(settings["project_id"], settings["tenant_id"])
	auth["project_name"] = cmp.Or(settings["project_name"], settings["tenant_name"])
	insecure, _ := strconv.ParseBool(os.Getenv("OS_INSECURE")) // anything else verifies
	file, err := json.Marshal(map[string]any{"clouds": map[string]any{"openrc": map[string]any{
		"auth": auth, "endpoint_type": settings["endpoint_type"], "verify": !insecure,
	}}})
	if err != nil {
		return Credentials{}, err
	}
	c, err := parse(settings, clouds.WithCloudName("openrc"), clouds.WithCloudsYAML(bytes.NewReader(file)))
	if err != nil {
		return Credentials{}, fmt.Errorf("the OS_* variables: %w", err)
	}
	return c, nil
}

func parse(settings map[string]any, options ...clouds.ParseOption) (c Credentials, err error) {
	if c.auth, c.endpoint, c.tls, err = clouds.Parse(options...); err != nil {
		return c, withoutQuotes(err)
	}
	// clouds.Parse takes an interface that it does not know for the public one.
	face := fmt.Sprint(cmp.Or(variables()["interface"], settings["endpoint_type"], settings["interface"], "public"))
	if !slices.Contains([]string{"", "public", "internal", "admin"}, strings.TrimSuffix(face, "URL")) {
		return c, fmt.Errorf("there is no interface %q: set interface in clouds.yaml, or OS_INTERFACE, to public, internal or admin", face)
	}
	c.overrides, c.overriddenBy = map[string]string{}, map[string]string{}
	c.override(settings, func(key string) string { return key + " in clouds.yaml" })
	c.override(variables(), func(key string) string { return "OS_" + strings.ToUpper(key) })
	// Files that leave the password out expect it to come from the environment.
	if c.auth.TokenID == "" {
		c.auth.Password = cmp.Or(c.auth.Password, os.Getenv("OS_PASSWORD"))
	}
	settle(&c.auth)
	return c, missingSetting(c.auth)
}

func (c *Credentials) override(settings map[string]any, origin func(key string) string) {
	for key, setting := range settings {
		if service, ok := strings.CutSuffix(key, overrideSuffix); ok && setting != nil {
			service = strings.ReplaceAll(service, "_", "-")
			c.overrides[service], c.overriddenBy[service] = fmt.Sprint(setting), origin(key)
		}
	}
}

// settle keeps one way to name each thing. Ordinary files give both an id and a
// name, or no domain, and gophercloud refuses either.
func settle(auth *gophercloud.AuthOptions) {
	if scope := auth.Scope; scope != nil && scope.ProjectName != "" {
		if scope.DomainID == "" && scope.DomainName == "" {
			scope.DomainID, scope.DomainName = auth.DomainID, auth.DomainName
		}
		scope.DomainID, scope.DomainName = oneDomain(scope.DomainID, scope.DomainName)
	}
	auth.DomainID, auth.DomainName = oneDomain(auth.DomainID, auth.DomainName)
	// What an earlier openrc file left behind must not win over an application credential.
	if auth.ApplicationCredentialSecret != "" {
		auth.Password, auth.TokenID = "", ""
	} else if auth.Password != "" {
		auth.TokenID = ""
	}
	if auth.UserID != "" || auth.TokenID != "" {
		auth.Username, auth.DomainID, auth.DomainName = "", "", ""
	}
	if auth.TokenID != "" {
		auth.UserID = ""
	}
}

func oneDomain(id, name string) (string, string) {
	if id == "" && name != "" {
		return "", name
	}
	return cmp.Or(id, "default"), ""
}

func missingSetting(auth gophercloud.AuthOptions) error {
	application := auth.ApplicationCredentialID != "" || auth.ApplicationCredentialName != ""
	var setting string
	switch {
	case auth.IdentityEndpoint == "":
		setting = "auth_url"
	case auth.TokenID != "":
		return nil
	case auth.Username == "" && auth.UserID == "" && auth.ApplicationCredentialID == "":
		setting = "username"
	case application && auth.ApplicationCredentialSecret == "":
		setting = "application_credential_secret"
	case !application && auth.Password == "":
		setting = "password"
	default:
		return nil
	}
	return fmt.Errorf("%s is missing: set it under auth in clouds.yaml, or as OS_%s in an openrc file", setting, strings.ToUpper(setting))
}
