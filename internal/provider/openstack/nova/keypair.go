package nova

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var keyPairSchema = resource.Schema{
	Name: "OS::Nova::KeyPair", Kind: "nova.keypair", Doc: "A public key that servers can be given. A reference to it is its name.",
	Properties: []resource.Property{
		{Name: "name", Type: resource.String, Required: true, Check: checkKeyName, Doc: "Its name, unique among the user's keys."},
		{Name: "public_key", Type: resource.String, Doc: "The key to import; by default anneal generates a pair."},
		{Name: "save_private_key", Type: resource.Boolean, Default: false, Doc: "Keeps the private half of a generated pair, sealed, in the state."},
		{Name: "type", Type: resource.String, Allowed: []any{"ssh", "x509"}, Doc: "The kind of key; by default ssh."},
		{Name: "user", Type: resource.String, Doc: "The user to own it.",
			Refused: "anneal manages only the keys of the user who runs it; remove the property, or log in as that user"},
	},
	Attributes: []resource.Attribute{
		{Name: "public_key", Doc: "The public key."},
		{Name: "private_key", Doc: "The private key if it was saved, else empty."},
		plain.Show,
	},
	Validate: func(in value.Value) []resource.Problem {
		if in.Get("name").IsZero() {
			return plain.Problem("name", "a key pair's name cannot be empty", "")
		}
		if in.Get("type").Str() == "x509" && in.Get("public_key").IsZero() {
			return plain.Problem("type", "anneal generates only ssh keys", "give the certificate as public_key")
		}
		return nil
	},
	Reference: func(in, _ value.Value) value.Value { return in.Get("name") },
	Claims:    func(in value.Value) []resource.Claim { return plain.Claim("name", "key name", in.Get("name")) },
}

var keyName = regexp.MustCompile(`^[\w.@-]([\w.@ -]{0,253}[\w.@-])?$`)

func checkKeyName(v value.Value) error {
	if !keyName.MatchString(v.Str()) {
		return errors.New("it may have up to 255 letters, digits, spaces and any of -_.@, with no space at either end")
	}
	return nil
}

func isDotted(name value.Value) bool { return strings.ContainsAny(name.Str(), ".@") }

// keyPair can carry no marker, and its id is its name. It is ours because Prepare
// saw the name free, and for as long as it holds the key whose digest we stored.
type keyPair struct {
	plain.Needs
	keys api.Collection
}

func (keyPair) Schema() *resource.Schema { return &keyPairSchema }

func digest(publicKey value.Value) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(publicKey.Str()))))
}

func isOurs(obj resource.Object, key value.Value) bool {
	return !key.IsNull() && digest(key.Get("public_key")) == obj.Private.Get("digest").Str()
}

// Prepare makes the pair here, if one is needed: recent Nova only imports.
func (k keyPair) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	name := obj.Inputs.Get("name")
	switch taken, err := k.keys.Get(ctx, name.Str()); {
	case err != nil:
		return value.Null, err
	case !taken.IsNull():
		return value.Null, fmt.Errorf("a key pair named %s exists already, and this stack did not make it: choose another name, or delete that one", name)
	}
	private, public := api.Fields{"name": name.Str()}, obj.Inputs.Get("public_key")
	if public.IsZero() {
		publicText, privateText, err := generateKey()
		if err != nil {
			return value.Null, fmt.Errorf("generating a key pair: %w", err)
		}
		public = value.String(publicText)
		private["public_key"] = public
		if obj.Inputs.Get("save_private_key").Bool() {
			private["private_key"] = value.String(privateText).AsSecret()
		}
	}
	private["digest"] = digest(public)
	return value.Of(private), nil
}

func (k keyPair) Create(ctx context.Context, obj resource.Object) (string, error) {
	fields := api.Fields{"name": obj.Inputs.Get("name"), "public_key": obj.Inputs.Get("public_key")}
	if obj.Private.Has("public_key") {
		fields["public_key"] = obj.Private.Get("public_key")
	}
	keys := k.keys
	if obj.Inputs.Get("type").Str() == "x509" {
		fields["type"], keys.Microversion = "x509", withKeyTypes
	}
	if isDotted(obj.Inputs.Get("name")) { // any version reads and deletes such a key
		keys.Microversion = withDottedKeyNames
	}
	return keys.Create(ctx, keys.Wrap(value.Of(fields)))
}

func (k keyPair) Find(ctx context.Context, obj resource.Object) (string, error) {
	name := obj.Private.Get("name").Str() // the input may be a secret that cannot be read now
	key, err := k.keys.Get(ctx, name)
	if !isOurs(obj, key) {
		return "", err
	}
	return name, nil
}

func (k keyPair) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	key, err := k.keys.Need(ctx, obj.ID)
	return keyAttributes(obj, key), err
}

func (k keyPair) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return k.Finish(ctx, obj) // every change replaces it
}

func keyAttributes(obj resource.Object, key value.Value) value.Value {
	private := obj.Private.Get("private_key")
	if private.IsNull() {
		private = value.String("")
	}
	return value.Of(api.Fields{
		"public_key": key.Get("public_key"), "private_key": private,
		// A list says less of a key than a GET does, and the attribute must not depend on which was used.
		resource.Show: api.Fields{"name": key.Get("name"), "public_key": key.Get("public_key"), "fingerprint": key.Get("fingerprint")},
	})
}

func (k keyPair) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	keys, err := k.keys.GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		if key, external := keys[obj.ID], obj.Marker == ""; isOurs(obj, key) || external && !key.IsNull() {
			found[obj.ID] = resource.Observation{Attributes: keyAttributes(obj, key)}
		}
	}
	return found, nil
}

func (k keyPair) Audit(ctx context.Context, objs, _ []resource.Object) (map[string][]resource.Drift, error) {
	return plain.AuditImports(ctx, k.keys, objs, func(a *plain.Audit) {
		if held := a.Current.Get("public_key"); digest(held) != digest(a.Inputs.Get("public_key")) {
			a.CompareGiven("public_key", held)
		}
	})
}

func (k keyPair) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	// A name can pass to another key, so no attempt goes out without a look.
	return api.Insist(ctx, func() error {
		key, err := k.keys.Get(ctx, obj.ID)
		if !isOurs(obj, key) {
			return err
		}
		if _, err = k.keys.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{obj.ID}, Once: true}); api.Is(err, api.Gone) {
			return nil
		}
		return err
	})
}

var keyPairFeatures = []plain.Feature{
	{Need: api.Need{Service: api.Nova}},
	{Property: []string{"type"}, When: is("x509"), Label: "type: x509", Need: microversion(withKeyTypes)},
	{Property: []string{"name"}, When: isDotted, Label: "a name with . or @", Need: microversion(withDottedKeyNames)},
}
