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
	Version string // added to an endpoint that names none; with "", the endpoint is taken as it is
	Status  string // the field that holds an object's state
	Owner   string // the field that holds its project, if not "project_id"

	FiltersByName bool   // a list takes name=, for an exact match
	FiltersByID   bool   // a list takes many id=
	Probe         string // a cheap list, on which to try the service or a microversion

	OldTypes      []string // under which a catalog or an override may name it too
	VersionedAs   string   // its name in the microversion header, if not Type
	ProjectInPath bool     // the project's id follows the version
	ListsOwn      bool     // a list holds only the project's objects
	EchoesWhole   bool     // the reply to a create is the object as a read would give it

	// Jostled are the collections in which writes that overlap make each other start over.
	Jostled []string

	// Leaves are the collections in which a write changes nothing that Recent is asked for.
	Leaves []string

	// OnlyFilters is set if a list refuses a query that it does not know. Others are left out.
	OnlyFilters []string
	PageLimit   string // asked for where the default page is small
}

// The services.
var (
	Nova    = &Service{Name: "Nova", Type: "compute", Version: "v2.1", Status: "status", Probe: "flavors", ListsOwn: true, Leaves: []string{"servers"}}
	Neutron = &Service{Name: "Neutron", Type: "network", Version: "v2.0", Status: "status", FiltersByName: true, FiltersByID: true, Probe: "networks",
		EchoesWhole: true, Leaves: []string{"ports", "floatingips"},
		Jostled: []string{"floatingips"}} // each revises its router
	Glance  = &Service{Name: "Glance", Type: "image", Version: "v2", Status: "status", Owner: "owner", FiltersByName: true, Probe: "images", PageLimit: "1000"}
	Octavia = &Service{Name: "Octavia", Type: "load-balancer", Version: "v2", Status: "provisioning_status", FiltersByName: true, Probe: "lbaas/loadbalancers"}
	Cinder  = &Service{Name: "Cinder", Type: "block-storage", Version: "v3", Status: "status", FiltersByName: true, Probe: "volumes",
		OldTypes: []string{"volumev3"}, VersionedAs: "volume", ProjectInPath: true, ListsOwn: true}

	Aodh      = &Service{Name: "Aodh", Type: "alarming", Version: "v2", Probe: "alarms", OnlyFilters: []string{"q.field", "q.op", "q.value"}}
	Designate = &Service{Name: "Designate", Type: "dns", Version: "v2", Status: "status", FiltersByName: true, Probe: "zones",
		OnlyFilters: []string{"name", "description"}, PageLimit: "max"}
	Swift = &Service{Name: "Swift", Type: "object-store"}

	// Heat is asked only for stacks to adopt.
	Heat = &Service{Name: "Heat", Type: "orchestration", Version: "v1", Status: "stack_status", Probe: "stacks", ProjectInPath: true, ListsOwn: true}
)

// Services lists all that anneal builds on, in the order in which they are reported.
var Services = []*Service{Nova, Neutron, Glance, Octavia, Cinder, Designate, Swift, Aodh}

// Setting returns what a map by service type holds for the service, under any of its types.
func (s *Service) Setting(byType map[string]string) string {
	for _, name := range s.types() {
		if byType[name] != "" {
			return byType[name]
		}
	}
	return ""
}

func (s *Service) types() []string { return append([]string{s.Type}, s.OldTypes...) }

// at is the value of the header that asks for a microversion.
func (s *Service) at(microversion string) string {
	return cmp.Or(s.VersionedAs, s.Type) + " " + microversion
}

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

// Endpoint is where a service is, and how that is known.
type Endpoint struct {
	URL          string // under which its paths lie, with no final slash
	Overridden   bool   // it comes from the user's settings, not from the catalog
	VersionAdded bool
}

// Locate finds a service, and makes no request. The error is a *LackError.
func (s *Session) Locate(service *Service) (Endpoint, error) { return s.endpoints.locate(service) }

func (s *Service) overrideSetting() string {
	return strings.ReplaceAll(s.Type, "-", "_") + "_endpoint_override"
}

func (e endpoints) locate(service *Service) (Endpoint, error) {
	address := cmp.Or(service.Setting(e.overrides), e.listed(service))
	fix := "set " + service.overrideSetting() + " in clouds.yaml"
	if address == "" {
		return Endpoint{}, &LackError{
			What: fmt.Sprintf("the catalog has no %s endpoint of %s (%s) in region %q", e.face, service.Name, service.Type, e.region),
			Fix:  "choose another interface or region, or " + fix,
		}
	}
	address = strings.NewReplacer("%(project_id)s", e.project, "%(tenant_id)s", e.project).Replace(address)
	found := Endpoint{URL: strings.TrimRight(address, "/"), Overridden: service.Setting(e.overrides) != ""}
	parsed, err := parseEndpoint(found.URL)
	if err != nil {
		return Endpoint{}, &LackError{What: fmt.Sprintf("the endpoint of %s: %v", service.Name, err), Fix: fix}
	}
	if service.Version != "" && !versionSegment.MatchString(path.Base(strings.TrimSuffix(parsed.Path, "/"+e.project))) {
		found.URL, found.VersionAdded = found.URL+"/"+service.Version, true
	}
	if service.ProjectInPath && !strings.HasSuffix(found.URL, "/"+e.project) { // Cinder needs it before Yoga, and takes it since
		found.URL += "/" + e.project
	}
	return found, nil
}

var versionSegment = regexp.MustCompile(`^v\d+(\.\d+)?$`)

func (e endpoints) listed(service *Service) string {
	byType := map[string]string{}
	for _, entry := range e.catalog {
		for _, endpoint := range entry.Endpoints {
			inRegion := regionOf(endpoint) == e.region || regionOf(endpoint) == ""
			if endpoint.Interface == e.face && inRegion {
				byType[entry.Type] = cmp.Or(byType[entry.Type], endpoint.URL)
			}
		}
	}
	return service.Setting(byType)
}

func parseEndpoint(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL", address)
	}
	return parsed, nil
}
