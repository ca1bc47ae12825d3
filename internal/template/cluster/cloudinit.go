package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// A machine's user data is one cloud-config: the file's, the pool's, and anneal's
// user and host key. Any change to its text replaces machines, so the way that it
// is written is fixed for good.

const (
	cloudConfigHeader = "#cloud-config"
	defaultUser       = "anneal"
)

// mostUserData is each cloud's limit before Base64, less room for the host key.
var mostUserData = map[string]int{OpenStack: 65535/4*3 - 1024, AWS: 16384 - 1024}

// ownKeys are the settings that anneal writes, each with what to do without it.
var ownKeys = map[string]string{
	"ssh_keys": "anneal makes each machine's host key, so that the first connection is verified",
	"user":     "name the user with ssh.user, and add others under users",
}

// readCloudInit returns the cloud_init at path as a cloud-config. A script's file gets the name.
func (f *file) readCloudInit(path []string, name string) value.Value {
	config := f.node(path...).Value()
	switch text := strings.TrimLeft(config.Str(), " \t\r\n"); {
	case config.IsNull():
		return value.Map()
	case strings.HasPrefix(text, "#!"):
		script := fields{"path": "/var/lib/cloud/scripts/per-instance/" + name, "permissions": "0700", "content": text}
		return value.Of(fields{"write_files": []any{script}})
	case strings.HasPrefix(text, cloudConfigHeader) && !strings.HasPrefix(text, cloudConfigHeader+"-"):
		node, diagnostics := source.Parse("", []byte(text))
		for _, d := range diagnostics {
			f.fail(path, d.Hint, "%s, line %d of its text: %s", dotted(path), d.Line, d.Message)
		}
		if config = node.Value(); config.IsNull() {
			return value.Map()
		}
	}
	if config.Kind() != value.KindMap {
		f.fail(path, "put a script's text after a |, so that YAML keeps its first line",
			"%s must be a map, a map's text that starts with %s, or a script that starts with #!", dotted(path), cloudConfigHeader)
		return value.Map()
	}
	for key, hint := range ownKeys {
		if config.Has(key) {
			f.fail(append(slices.Clip(path), key), hint, "%s cannot set %s", dotted(path), key)
		}
	}
	return config
}

// merge lays one cloud-config over another: lists are joined, and maps merged.
func merge(under, over value.Value) value.Value {
	switch {
	case under.Kind() == value.KindList && over.Kind() == value.KindList:
		return value.List(append(under.Items(), over.Items()...)...)
	case under.Kind() == value.KindMap && over.Kind() == value.KindMap:
		for key, item := range over.All() {
			under = under.With(key, merge(under.Get(key), item))
		}
		return under
	default:
		return over
	}
}

func (f *file) machineUser() string { return cmp.Or(f.SSH.User, defaultUser) }

// withUser makes the cloud's key log in as the cluster's user, whatever the image calls its own.
func (f *file) withUser(config value.Value) value.Value {
	if f.machineUser() == "root" {
		return config.With("disable_root", value.Bool(false))
	}
	return config.With("user", value.Of(fields{"name": f.machineUser()}))
}

// userData returns a machine's boot data, which is as secret as its host key.
func userData(config, hostKey value.Value) (value.Value, error) {
	if hostKey.HasUnknown() {
		return value.Unknown().AsSecret(), nil
	}
	keys := fields{"ed25519_private": hostKey.Get("private_key"), "ed25519_public": hostKey.Get("public_key")}
	text, err := source.WriteYAML(config.With("ssh_keys", value.Of(keys)))
	return value.String(cloudConfigHeader + "\n" + text).AsSecret(), err
}

func (f *file) checkUserDataSize(p *pool) {
	text, err := source.WriteYAML(p.cloudConfig)
	f.blame(p.at("cloud_init"), err)
	if most := mostUserData[f.Cloud]; most > 0 && len(text) > most {
		f.fail(p.at("cloud_init"), "shorten it, or leave the rest to the playbook",
			"the cloud-init data of pool %s takes %d bytes, and this cloud has room for %d", p.name, len(text), most)
	}
}

// fingerprint tells values apart in a name or a plan, without showing them.
func fingerprint(values ...value.Value) value.Value {
	all := value.List(values...)
	if all.HasUnknown() {
		return value.Unknown()
	}
	return value.String(fmt.Sprintf("%.4x", sha256.Sum256([]byte(value.PythonJSON(all.Reveal(), true)))))
}
