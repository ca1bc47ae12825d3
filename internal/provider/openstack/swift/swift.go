// Package swift holds the object store's container.
//
// A container's id is its name, which can pass to another, so nothing is written
// to one without a look at its marker. That is an item of its metadata.
package swift

import (
	"errors"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Register adds the type to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	c := &container{
		Needs:      plain.Needs{Session: session, Features: []plain.Feature{{Need: api.Need{Service: api.Swift}}}},
		containers: api.Collection{Session: session, Service: api.Swift, Noun: "container", IDField: "name"},
	}
	c.objects = api.Collection{Session: session, Service: api.Swift, Noun: "object", IDField: "name", Parent: &c.containers}
	catalog.Add(c)
}

// The properties, most of which are named after their headers.
const (
	readACL       = "X-Container-Read"
	writeACL      = "X-Container-Write"
	containerMeta = "X-Container-Meta"
	accountMeta   = "X-Account-Meta"
	purgeOnDelete = "PurgeOnDelete"
)

var containerSchema = resource.Schema{
	Name: "OS::Swift::Container", Doc: "A container of objects. A reference to it is its name.",
	Properties: []resource.Property{
		{Name: "name", Type: resource.String, Check: checkName, Doc: "Its name, unique in the project; by default a generated one."},
		{Name: readACL, Type: resource.String, Check: checkHeaderText, OnChange: resource.Update, Doc: `Who may read its objects; ".r:*" is everyone.`},
		{Name: writeACL, Type: resource.String, Check: checkHeaderText, OnChange: resource.Update, Doc: "Who may write objects to it."},
		{Name: containerMeta, Type: resource.Map, Default: api.Fields{}, Check: checkMetadata, OnChange: resource.Update, Doc: "Its metadata."},
		{Name: accountMeta, Type: resource.Map, Default: api.Fields{}, Check: checkMetadata, OnChange: resource.Update,
			Doc: "Metadata to set on the project's account. Other containers share that, so anneal never removes any."},
		{Name: purgeOnDelete, Type: resource.Boolean, Default: false, OnChange: resource.Update,
			Doc: "Deletes its objects along with it. Otherwise it has to be empty."},
	},
	Attributes: []resource.Attribute{
		{Name: "DomainName", Doc: "The host that serves it."},
		{Name: "RootURL", Doc: "The URL of the project's account."},
		{Name: "WebsiteURL", Doc: "Its URL."},
		{Name: "ObjectCount", Doc: "How many objects it holds, as text."},
		{Name: "BytesUsed", Doc: "How many bytes they take, as text."},
		{Name: "HeadContainer", ChangesWith: []string{"*"}, Doc: "Its headers, by their names in lower case."},
		plain.Show,
	},
	HoldsData: resource.Always,
	Claims:    func(in value.Value) []resource.Claim { return plain.Claim("name", "container name", in.Get("name")) },
}

const longestName = 256 // bytes

func checkName(v value.Value) error {
	if name := v.Str(); len(name) > longestName || strings.ContainsAny(name, "/\x00") || name == "." || name == ".." {
		return errors.New(`it may have up to 256 bytes and no slash, and cannot be "." or ".."`)
	}
	return nil
}
