package swift

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *container) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	all, err := c.headersOf(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	found := map[string]value.Value{}
	for i, obj := range objs {
		if isOurs(obj, all[i]) {
			found[obj.ID] = all[i]
		}
	}
	return plain.AuditAll(ctx, objs, stack, found, func(_ context.Context, a *plain.Audit) error {
		if a.Importing {
			a.CompareGiven("name", value.String(a.ID))
		}
		for _, acl := range []string{readACL, writeACL} {
			if held := a.Current.Get(headerName(acl)); !slices.Equal(grants(headerText(a.Inputs.Get(acl))), grants(held.Str())) {
				a.Note(resource.Drift{Property: acl, Found: held, InPlace: true})
			}
		}
		meta := a.Inputs.Get(containerMeta)
		for key, item := range meta.All() {
			if held := a.Current.Get(headerName(containerMeta + "-" + key)); held.Str() != headerText(item) {
				meta = meta.With(key, held)
			}
		}
		a.Note(resource.Drift{Property: containerMeta, Found: meta, InPlace: true})
		return nil
	})
}

// Unaudited is the account's metadata, which any container of any stack may have set last.
func (*container) Unaudited() []string { return []string{accountMeta} }

// referrer matches the ways to begin a grant by referrer, of which Swift keeps the shortest.
var referrer = regexp.MustCompile(`^\.(?:r|ref|referer|referrer)\s*:\s*(-?)\s*(?:\*(\.))?`)

// grants returns the entries of an ACL as Swift stores them, in order.
func grants(acl string) (entries []string) {
	for entry := range strings.SplitSeq(acl, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, referrer.ReplaceAllString(entry, ".r:$1$2"))
		}
	}
	return entries
}
