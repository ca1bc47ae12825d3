package nova

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	zoneProperty = "availability_zone"
	zoneField    = "OS-EXT-AZ:availability_zone"
	internalZone = "internal" // holds Nova's own services, and no server
)

// Zones returns every compute zone, and whether it is available.
func Zones(ctx context.Context, session *api.Session) (map[string]bool, error) {
	zones, err := api.Recall(ctx, session, "compute zones", func(ctx context.Context) (map[string]bool, error) { return readZones(ctx, session) })
	return maps.Clone(zones), err
}

func readZones(ctx context.Context, session *api.Session) (map[string]bool, error) {
	listed, err := session.Fetch(ctx, api.Nova, "availabilityZoneInfo", "os-availability-zone")
	if err != nil {
		return nil, err
	}
	zones := map[string]bool{}
	for _, zone := range listed.Items() {
		if name := zone.Get("zoneName").Str(); name != internalZone {
			zones[name] = zones[name] || zone.Get("zoneState").Get("available").Bool()
		}
	}
	return zones, nil
}

// Zones asks again with the usual patience if the brief question failed, since a
// server cannot be placed without the answer.
func (s *server) Zones(ctx context.Context) (map[string]bool, error) {
	zones, err := Zones(ctx, s.servers.Session)
	if err == nil || api.Is(err, api.Refused) || api.Is(err, api.Gone) {
		return zones, err
	}
	return readZones(ctx, s.servers.Session)
}

// FixedBy also names a mapping with an existing volume. Volumes have zones of their
// own, and only Nova knows whether a server may stand in another than its volume's.
func (*server) FixedBy(inputs value.Value) string {
	if !inputs.Get(zoneProperty).IsZero() {
		return zoneProperty
	}
	for _, d := range disksOf(inputs) {
		if d.named() {
			return d.property
		}
	}
	return ""
}

func zoneOf(obj resource.Object) value.Value {
	if named := obj.Inputs.Get(zoneProperty); !named.IsZero() {
		return named
	}
	return value.String(obj.Zone)
}

// refusedByZone marks the one refusal of a create that is about its zone.
func refusedByZone(err error) error {
	failure, ok := errors.AsType[*api.Error](err)
	if ok && failure.Status == http.StatusBadRequest && strings.Contains(failure.Message, "availability zone is not available") {
		return &resource.ZoneError{Err: err, Full: true}
	}
	return err
}

// noRoom also holds the exceptions' class names, which at times are all that Nova records.
var noRoom = regexp.MustCompile(`No valid host was found|Exceeded maximum number of retries|NoValidHost|MaxRetriesExceeded`)

// failedInZone marks the fault of a server that was being built.
func failedInZone(err error) error {
	if fault, ok := errors.AsType[*faultError](err); ok {
		return &resource.ZoneError{Err: err, Full: fault.noRoom}
	}
	return err
}
