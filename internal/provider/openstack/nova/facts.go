package nova

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

func (s *server) registerFacts(catalog *resource.Catalog) {
	catalog.Facts[template.Flavors] = resource.Listing(s.usableFlavors)
	catalog.Facts[template.Zones] = resource.Listing(s.availableZones)
}

// availableZones answers for the session's region, which is the only one that it can reach.
func (s *server) availableZones(ctx context.Context, _ string) ([]string, error) {
	zones, err := s.Zones(ctx)
	maps.DeleteFunc(zones, func(_ string, available bool) bool { return !available })
	return slices.Sorted(maps.Keys(zones)), err
}

// usableFlavors puts the one with less extra disk first, and breaks a tie by name.
func (s *server) usableFlavors(ctx context.Context, _ string) (usable []template.Flavor, err error) {
	flavors := s.flavors
	flavors.Detailed, flavors.Microversion = true, withFlavorDetails
	listed, err := flavors.List(ctx, nil)
	if _, isOld := errors.AsType[*api.LackError](err); isOld { // there, extra specs would cost a request for each flavor
		flavors.Microversion = ""
		listed, err = flavors.List(ctx, nil)
	}
	slices.SortFunc(listed, func(a, b value.Value) int {
		return cmp.Or(cmp.Compare(a.Get(ephemeralField).Int(), b.Get(ephemeralField).Int()), strings.Compare(a.Get("name").Str(), b.Get("name").Str()))
	})
	for _, f := range listed {
		if !f.Get("OS-FLV-DISABLED:disabled").Bool() { // an administrator's list has those too
			usable = append(usable, template.Flavor{
				ID: flavors.ID(f), Name: f.Get("name").Str(), Special: asksForHardware(f.Get(extraSpecs)),
				Cores: f.Get("vcpus").Int(), MemoryMiB: f.Get("ram").Int(), DiskGiB: f.Get("disk").Int(),
			})
		}
	}
	return usable, err
}

// hardwareSpec is the key of a request for devices or, by a custom resource class, for bare metal.
var hardwareSpec = regexp.MustCompile(`^(pci_passthrough:alias|accel:device_profile|hw:pmem|resources[^:]*:(VGPU|PGPU|FPGA|PCI_DEVICE|CUSTOM_.+))$`)

func asksForHardware(specs value.Value) bool {
	return slices.ContainsFunc(specs.Keys(), func(key string) bool { return hardwareSpec.MatchString(key) && specs.Get(key).Str() != "0" })
}
