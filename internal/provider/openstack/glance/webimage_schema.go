package glance

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func text(name, doc string) resource.Property {
	return resource.Property{Name: name, Type: resource.String, OnChange: resource.Update, Check: plain.AtMost(255), Doc: doc}
}

var webImageSchema = resource.Schema{
	Name: "OS::Glance::WebImage", Kind: "glance.image", Doc: "An image that Glance downloads from a URL.",
	Properties: []resource.Property{
		{Name: "name", Type: resource.String, Check: plain.AtMost(255), Doc: "Its name; by default it has none."},
		{Name: "id", Type: resource.String, Check: checkID, Doc: "Its id. Glance never gives one out twice, so a replacement needs another."},
		{Name: "location", Type: resource.String, Required: true, Check: checkURL, Doc: "The URL of its data."},
		{Name: "disk_format", Type: resource.String, Required: true, Doc: "The format of the disk.",
			Allowed: []any{"ami", "ari", "aki", "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"}},
		{Name: "container_format", Type: resource.String, Required: true, Doc: "What is wrapped around the disk; mostly bare.",
			Allowed: []any{"ami", "ari", "aki", "bare", "ovf", "ova", "docker"}},
		{Name: "min_disk", Type: resource.Integer, Default: 0, Check: resource.AtLeast(0), Doc: "The GiB of disk that a server needs for it."},
		{Name: "min_ram", Type: resource.Integer, Default: 0, Check: resource.AtLeast(0), Doc: "The MiB of memory that a server needs for it."},
		{Name: "protected", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Keeps anyone, anneal too, from deleting it."},
		{Name: "active", Type: resource.Boolean, Default: true, OnChange: resource.Update, Doc: "False keeps its data from being used."},
		{Name: "visibility", Type: resource.String, Default: "private", Allowed: []any{"public", "private", "community", shared},
			OnChange: resource.Update, Doc: "Who may see it; public needs an administrator."},
		{Name: "members", Type: resource.List, Items: &resource.Property{Type: resource.String}, OnChange: resource.Update,
			Doc: "The ids of the projects that a shared image is offered to."},
		plain.Tags(plain.AtMost(255)),
		text("owner", "The id of its project; another one needs an administrator."),
		text("architecture", "The processor that it is for."),
		text("os_distro", "The name of its operating system, in lower case."),
		text("os_version", "The version of its operating system."),
		{Name: "kernel_id", Type: resource.String, Check: checkID, OnChange: resource.Update, Doc: "The id of the kernel's image, for the ami format."},
		{Name: "ramdisk_id", Type: resource.String, Check: checkID, OnChange: resource.Update, Doc: "The id of the ramdisk's image, for the ami format."},
		{Name: "extra_properties", Type: resource.Map, Default: api.Fields{}, Check: checkExtras, OnChange: resource.Update,
			Doc: "Its other properties, such as hw_disk_bus."},
	},
	Attributes: []resource.Attribute{plain.Show},
	Validate:   validateWebImage,
}

const shared = "shared"

func validateWebImage(in value.Value) (problems []resource.Problem) {
	disk, wrapper := in.Get("disk_format"), in.Get("container_format")
	isAmazons := func(format value.Value) bool { return slices.Contains([]string{"ami", "ari", "aki"}, format.Str()) }
	if (isAmazons(disk) || isAmazons(wrapper)) && !value.MayEqual(disk, wrapper) {
		problems = plain.Problem("container_format", "with ami, ari or aki, the two formats must be the same", "")
	}
	if plain.Given(in.Get("members")) && !value.MayEqual(in.Get("visibility"), value.String(shared)) {
		problems = append(problems, plain.Problem("members", "only a shared image has members", "set visibility to shared")...)
	}
	return problems
}

func checkID(v value.Value) error {
	if id, err := uuid.Parse(v.Str()); err != nil || !strings.EqualFold(id.String(), v.Str()) {
		return errors.New("it must be a UUID")
	}
	return nil
}

func checkURL(v value.Value) error {
	if parsed, err := url.Parse(v.Str()); err != nil || parsed.Scheme == "" || parsed.Host == "" {
		return errors.New("it must be a URL that the cloud can reach, such as https://example.org/disk.qcow2")
	}
	return nil
}

// builtIn is the fields of an image that are not free text.
var builtIn = strings.Fields(`id name owner status visibility protected tags disk_format container_format min_disk min_ram
	size virtual_size checksum os_hash_algo os_hash_value created_at updated_at deleted deleted_at
	location locations direct_url stores self file schema`)

func checkExtras(v value.Value) error {
	for key, item := range v.All() {
		switch {
		case slices.Contains(builtIn, key) || strings.HasPrefix(key, "os_glance"):
			return fmt.Errorf("%q has a property of its own, or is Glance's to set", key)
		case key == "" || key != strings.TrimSpace(key):
			return fmt.Errorf("the key %q is empty, or has a space at one end", key)
		case utf8.RuneCountInString(key) > 255:
			return errors.New("a key may have at most 255 characters")
		case item.Kind() == value.KindList || item.Kind() == value.KindMap:
			return fmt.Errorf("%q must be text, not a %s", key, item.Kind())
		}
	}
	return nil
}
