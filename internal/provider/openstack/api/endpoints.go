package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// Service declares one OpenStack API.
type Service struct {
	Name    string // for people
	Type    string // in the catalog
	Version string // added to an endpoint that names none
	Status  string // the field that holds an object's state

	FiltersByName bool   // a list takes name=, for an exact match
	FiltersByID   bool   // a list takes many id=
	Probe         string // a cheap list, on which to try a microversion
}

// The services.
var (
	Nova    = &Service{Name: "Nova", Type: "compute", Version: "v2.1", Status: "status", Probe: "flavors"}
	Neutron = &Service{Name: "Neutron", Type: "network", Version: "v2.0", Status: "status", FiltersByName: true, FiltersByID: true}
	Glance  = &Service{Name: "Glance", Type: "image", Version: "v2", Status: "status", FiltersByName: true}
	Octavia = &Service{Name: "Octavia", Type: "load-balancer", Version: "v2", Status: "provisioning_status", FiltersByName: true}
)

// endpoints finds services from the user's settings and the catalog alone.
// Version documents are never read: their links often name the wrong host.
type endpoints struct {
	catalog               []tokens.CatalogEntry
	overrides             map[string]string
	region, face, project string
}

func regionOf(e tokens.Endpoint) string { return cmp.Or(e.RegionID, e.Region) }

func (e endpoints) chooseRegion(given string) (string, error) {
	var regions []string
	for _, service := range e.catalog {
		for _, endpoint := range service.Endpoints {
			if region := regionOf(endpoint); region != "" {
				regions = append(regions, region)
			}
		}
	}
	slices.Sort(regions)
	regions = slices.Compact(regions)
	const fix = "set region_name in clouds.yaml, or OS_REGION_NAME, to one of: "
	switch {
	case len(regions) == 0 || slices.Contains(regions, given):
		return given, nil
	case given != "":
		return "", fmt.Errorf("the cloud has no region %q: %s%s", given, fix, strings.Join(regions, ", "))
	case len(regions) > 1:
		return "", errors.New("the cloud has several regions: " + fix + strings.Join(regions, ", "))
	default:
		return regions[0], nil
	}
}

// locate returns the URL under which a service's paths lie, with no final slash.
func (e endpoints) locate(service *Service) (string, error) {
	address := cmp.Or(e.overrides[service.Type], e.listed(service))
	setting := strings.ReplaceAll(service.Type, "-", "_") + "_endpoint_override"
	if address == "" {
		return "", fmt.Errorf("the catalog has no %s endpoint of %s (%s) in region %q: choose another interface or region, or set %s in clouds.yaml",
			e.face, service.Name, service.Type, e.region, setting)
	}
	address = strings.NewReplacer("%(project_id)s", e.project, "%(tenant_id)s", e.project).Replace(address)
	address = strings.TrimRight(address, "/")
	parsed, err := parseEndpoint(address)
	if err != nil {
		return "", fmt.Errorf("the endpoint of %s: %w: set %s in clouds.yaml", service.Name, err, setting)
	}
	if !versionSegment.MatchString(path.Base(strings.TrimSuffix(parsed.Path, "/"+e.project))) {
		address += "/" + service.Version
	}
	return address, nil
}

var versionSegment = regexp.MustCompile(`^v\d+(\.\d+)?$`)

func (e endpoints) listed(service *Service) string {
	for _, entry := range e.catalog {
		for _, endpoint := range entry.Endpoints {
			inRegion := regionOf(endpoint) == e.region || regionOf(endpoint) == ""
			if entry.Type == service.Type && endpoint.Interface == e.face && inRegion {
				return endpoint.URL
			}
		}
	}
	return ""
}

func parseEndpoint(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL", address)
	}
	return parsed, nil
}
