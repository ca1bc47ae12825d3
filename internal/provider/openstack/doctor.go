package openstack

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/nova"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
)

// examination gathers a report from questions that are asked all at once.
type examination struct {
	*Cloud
	catalog *resource.Catalog
	group   sync.WaitGroup

	mu     sync.Mutex // guards the lists that several questions add to
	report Report
}

// Examine asks the cloud what it offers, and writes nothing. What cannot be read is part of the report.
func (c *Cloud) Examine(ctx context.Context) Report {
	s, services := c.session, api.Services
	e := &examination{Cloud: c, catalog: resource.NewCatalog(), report: Report{
		Login: Login{
			AuthURL: withoutPassword(s.AuthURL), User: s.UserName, UserID: s.UserID, Roles: append([]string{}, s.Roles...),
			Project: s.ProjectName, ProjectID: s.ProjectID, Region: s.Region, Interface: s.Interface,
		},
		Services: make([]Service, len(services)),
		Zones:    []Zone{}, ExternalNetworks: []Network{}, Quotas: []Quota{}, Limitations: []Limitation{}, Unread: []Unread{},
	}}
	Register(e.catalog, c)
	for i, service := range services {
		e.service(ctx, service, &e.report.Services[i])
	}
	e.ask(ctx, "zones", e.zones)
	e.ask(ctx, "external networks", e.externalNetworks)
	for service := range e.catalog.Quotas {
		e.ask(ctx, service+"'s quotas", func(ctx context.Context) error { return e.quotas(ctx, service) })
	}
	for _, name := range e.catalog.Names() {
		if typ := e.catalog.Type(name); typ.Schema().Name == name {
			e.group.Go(func() { e.limitations(ctx, name, typ.(plain.Needy).Needed().Features) })
		}
	}
	e.group.Wait()

	r := &e.report
	slices.SortFunc(r.Quotas, func(a, b Quota) int { return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Unit, b.Unit)) })
	slices.SortStableFunc(r.Limitations, func(a, b Limitation) int { return cmp.Compare(a.Type, b.Type) })
	slices.SortFunc(r.Unread, func(a, b Unread) int { return cmp.Compare(a.What, b.What) })
	r.Unread = slices.Compact(r.Unread)
	return *r
}

func withoutPassword(address string) string {
	parsed, _ := url.Parse(address) // every endpoint is checked already
	return parsed.Redacted()
}

func (e *examination) ask(ctx context.Context, what string, question func(context.Context) error) {
	e.group.Go(func() {
		_, err := api.Briefly(ctx, func(ctx context.Context) (any, error) { return nil, question(ctx) })
		e.noteUnread(what, err)
	})
}

// noteUnread passes over a service that is missing, which its own entry tells.
func (e *examination) noteUnread(what string, err error) {
	if _, missing := errors.AsType[*api.LackError](err); err != nil && !missing {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.report.Unread = append(e.report.Unread, Unread{What: what, Error: err.Error()})
	}
}

func (e *examination) service(ctx context.Context, service *api.Service, found *Service) {
	*found = Service{Name: service.Name, Type: service.Type, Versions: []string{}}
	endpoint, err := e.session.Locate(service)
	if err != nil {
		found.Error = err.Error()
		return
	}
	found.URL, found.Source, found.VersionAdded = withoutPassword(endpoint.URL), "catalog", endpoint.VersionAdded
	if endpoint.Overridden {
		found.Source = service.Setting(e.credentials.overriddenBy)
	}
	e.ask(ctx, service.Name, func(ctx context.Context) error {
		err := e.session.Probe(ctx, service)
		if found.Answers = err == nil; err != nil {
			found.Error = err.Error()
		}
		return nil
	})
	e.ask(ctx, service.Name+"'s versions", func(ctx context.Context) error {
		versions, err := e.session.Discover(ctx, service)
		found.Versions, found.MinMicroversion, found.MaxMicroversion = append(found.Versions, versions.Listed...), versions.Min, versions.Max
		return err
	})
}

func (e *examination) zones(ctx context.Context) error {
	zones, err := nova.Zones(ctx, e.session)
	for _, name := range slices.Sorted(maps.Keys(zones)) {
		e.report.Zones = append(e.report.Zones, Zone{Name: name, Available: zones[name]})
	}
	return err
}

func (e *examination) externalNetworks(ctx context.Context) error {
	networks, err := neutron.NewClient(e.session).ExternalNetworks(ctx)
	for _, network := range networks {
		e.report.ExternalNetworks = append(e.report.ExternalNetworks, Network{Name: network.Get("name").Str(), ID: network.Get("id").Str()})
	}
	slices.SortFunc(e.report.ExternalNetworks, func(a, b Network) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return err
}

func (e *examination) quotas(ctx context.Context, service string) error {
	quotas, err := e.catalog.Quotas[service](ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	for unit, q := range quotas {
		quota := Quota{Service: service, Unit: unit}
		if q.Limit >= 0 {
			quota.Limit, quota.Used, quota.Left = &q.Limit, &q.Used, new(max(q.Limit-q.Used, 0))
		}
		e.report.Quotas = append(e.report.Quotas, quota)
	}
	return err
}

func (e *examination) limitations(ctx context.Context, typ string, features []plain.Feature) {
	doubted := map[*api.Service]bool{} // a silent service is waited for once
	for _, feature := range features {
		if doubted[feature.Service] {
			continue
		}
		err := e.session.Offers(ctx, feature.Need)
		lack, sure := errors.AsType[*api.LackError](err)
		if !sure {
			doubted[feature.Service] = err != nil
			e.noteUnread(feature.Service.Name+"'s features", err)
			continue
		}
		e.mu.Lock()
		e.report.Limitations = append(e.report.Limitations, Limitation{Type: typ, Feature: cmp.Or(feature.Label, strings.Join(feature.Property, ".")), Reason: lack.What})
		e.mu.Unlock()
		if len(feature.Property) == 0 {
			return
		}
	}
}
