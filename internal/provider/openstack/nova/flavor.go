package nova

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"regexp"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	extraSpecs     = "extra_specs"
	ephemeralField = "OS-FLV-EXT-DATA:ephemeral"
	publicField    = "os-flavor-access:is_public"
)

var flavorSchema = resource.Schema{
	Name: "OS::Nova::Flavor", Kind: "nova.flavor", Doc: "A size of server. Most clouds let only administrators make one.",
	Properties: []resource.Property{
		{Name: "name", Type: resource.String, Check: plain.Name.Check, Doc: "Its name, unique in the cloud; by default one made from the stack's and the resource's."},
		{Name: "flavorid", Type: resource.String, Check: checkFlavorID, Doc: "Its id; by default, or with auto, a UUID."},
		{Name: "ram", Type: resource.Integer, Required: true, Check: resource.AtLeast(1), Doc: "Its memory, in MiB."},
		{Name: "vcpus", Type: resource.Integer, Required: true, Check: resource.AtLeast(1), Doc: "Its number of processors."},
		{Name: "disk", Type: resource.Integer, Default: 0, Check: resource.AtLeast(0), Doc: "Its root disk, in GiB; 0 takes the image's size."},
		{Name: "swap", Type: resource.Integer, Default: 0, Check: resource.AtLeast(0), Doc: "Its swap disk, in MiB."},
		{Name: "ephemeral", Type: resource.Integer, Default: 0, Check: resource.AtLeast(0), Doc: "Its room for blank local disks, in GiB."},
		{Name: "rxtx_factor", Type: resource.Number, Default: 1.0, Doc: "Its share of bandwidth, on the few hypervisors that heed it."},
		{Name: "is_public", Type: resource.Boolean, Default: true, Doc: "False keeps it to the projects in tenants."},
		{Name: "tenants", Type: resource.List, Default: []any{}, OnChange: resource.Update, Items: &resource.Property{Type: resource.String, Lookup: "keystone.project"},
			Doc: "The projects that may use it, if it is not public; by default the stack's own."},
		{Name: extraSpecs, Type: resource.Map, OnChange: resource.Update, Check: checkExtraSpecs, Doc: "Keys and values for the scheduler and the hypervisor."},
	},
	Attributes: []resource.Attribute{
		{Name: "is_public", Doc: "Whether every project may use it."},
		{Name: extraSpecs, Doc: "Its extra specs, as strings."},
		plain.Show,
	},
	Warn: func(in value.Value) []resource.Problem {
		if in.Get("is_public").Bool() && plain.Given(in.Get("tenants")) {
			return plain.Problem("tenants", "every project may use a public flavor, not only these", "set is_public to false")
		}
		return nil
	},
	Claims: func(in value.Value) []resource.Claim {
		return append(plain.Claim("name", "flavor name", in.Get("name")), plain.Claim("flavorid", "flavor id", chosenID(in))...)
	},
}

var flavorID = regexp.MustCompile(`^[\w.-]([\w. -]{0,253}[\w.-])?$`)

func checkFlavorID(v value.Value) error {
	if !flavorID.MatchString(v.Str()) {
		return errors.New("it may have up to 255 letters, digits, spaces and any of -._, with no space at either end")
	}
	return nil
}

func chosenID(inputs value.Value) value.Value {
	if id := inputs.Get("flavorid"); id.Str() != "auto" {
		return id
	}
	return value.Null
}

// inFlavorDescription is InDescription in a list that leaves out private flavors unless it is asked.
type inFlavorDescription struct{ plain.InDescription }

func (inFlavorDescription) Query(resource.Object, string) url.Values {
	return url.Values{"is_public": {"None"}}
}

// flavor is OS::Nova::Flavor.
type flavor struct{ *plain.Type }

func newFlavor(flavors api.Collection) flavor {
	flavors.Detailed, flavors.Microversion = true, withFlavorDetails
	f := flavor{&plain.Type{
		Declared: flavorSchema, Collection: flavors, Marking: inFlavorDescription{},
		Features: []plain.Feature{{Need: microversion(withFlavorDetails)}},
		Rename:   map[string]string{"is_public": publicField, "ephemeral": ephemeralField},
		Unsent:   []string{"flavorid", "tenants", extraSpecs},
		Shape: func(in, fields value.Value) value.Value {
			if id := chosenID(in); !id.IsZero() {
				return fields.With("id", id)
			}
			return fields
		},
		Related: map[string]plain.Relation{"is_public": plain.Field(publicField)},
	}}
	f.FollowUps = map[string]plain.FollowUp{extraSpecs: f.setExtraSpecs, "tenants": f.setAccess}
	f.Auditing = f.auditing()
	return f
}

func (f flavor) Survey(ctx context.Context, stack string) (ids []string, err error) {
	flavors, err := f.Collection.List(ctx, f.Marking.Query(resource.Object{}, ""))
	for _, current := range flavors {
		if f.Marking.Of(current).Names(stack) {
			ids = append(ids, idOf(current))
		}
	}
	return ids, err
}

// usurped reports whether an id that the template chose has passed to another's flavor.
func (f flavor) usurped(ctx context.Context, obj resource.Object) (bool, error) {
	if obj.ID == "" || obj.Marker == "" || obj.Adopted || chosenID(obj.Inputs).IsZero() {
		return false, nil
	}
	current, err := f.Collection.Get(ctx, obj.ID)
	return !current.IsNull() && f.Marking.Of(current) != obj.Marker, err
}

func (f flavor) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	found, err := f.Type.Read(ctx, objs)
	ours := map[string]bool{}
	for _, obj := range objs {
		usurped, failure := f.usurped(ctx, obj)
		ours[obj.ID], err = ours[obj.ID] || !usurped, errors.Join(err, failure)
	}
	maps.DeleteFunc(found, func(id string, _ resource.Observation) bool { return !ours[id] })
	return found, err
}

func (f flavor) Delete(ctx context.Context, obj resource.Object) error {
	if usurped, err := f.usurped(ctx, obj); usurped || err != nil {
		return err
	}
	return f.Type.Delete(ctx, obj)
}
