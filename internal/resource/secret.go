package resource

import (
	"crypto/rand"
	"crypto/subtle"
	"net/url"
	"strings"

	"anneal/internal/value"
)

// An object that is Signalled keeps a secret as its Private. It opens that object's URLs and no others.

// NewSecret returns one, for Prepare.
func NewSecret() value.Value { return value.String(rand.Text()).AsSecret() }

// OpenedBy reports whether a caller's secret is the object's.
func (o Object) OpenedBy(secret string) bool {
	return o.Inputs.Has(PublicURL) && secret != "" && subtle.ConstantTimeCompare([]byte(o.Private.Str()), []byte(secret)) == 1
}

// URL returns a route of anneal's server, as the object's stack is told to reach it.
func (o Object) URL(path ...string) string {
	parts := []string{strings.TrimRight(o.Inputs.Get(PublicURL).Str(), "/"), "v1"}
	for _, part := range path {
		parts = append(parts, url.PathEscape(part))
	}
	return strings.Join(parts, "/")
}

// SecretURL is URL with the object's secret.
func (o Object) SecretURL(path ...string) string {
	return o.URL(path...) + "?secret=" + o.Private.Str()
}
