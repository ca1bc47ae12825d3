package ec2

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Zones implements resource.Placer. Local and Wavelength Zones lack most types of
// instance and are far from the rest, so none counts as available.
func (d instances) Zones(ctx context.Context) (map[string]bool, error) {
	listed, err := d.service.listZones(ctx)
	zones := map[string]bool{}
	for _, zone := range listed {
		zones[aws.ToString(zone.ZoneName)] = zone.State == types.AvailabilityZoneStateAvailable && aws.ToString(zone.ZoneType) == "availability-zone"
	}
	return zones, err
}

// FixedBy implements resource.Placer.
func (instances) FixedBy(inputs value.Value) string {
	fixing := api.Pick(withoutEmpty(inputs), "SubnetId", "AvailabilityZone", "NetworkInterfaces", "HostId", "Volumes")
	return append(fixing.Keys(), "")[0]
}

// noCapacity holds the refusals that are waited out only where there is no other zone to try.
var noCapacity = []string{"InsufficientInstanceCapacity", "InsufficientCapacity", "InsufficientHostCapacity", "InsufficientVolumeCapacity"}

// Create implements resource.Driver.
func (d instances) Create(ctx context.Context, obj resource.Object) (string, error) {
	if obj.Zone == "" {
		return d.Driver.Create(ctx, obj)
	}
	obj.Inputs = obj.Inputs.With("AvailabilityZone", value.String(obj.Zone))
	id, err := d.Driver.Create(api.FailingAtOnceOn(ctx, noCapacity...), obj)
	return id, refusedByZone(err)
}

// refusedByZone marks the refusals that are about a zone. One that lacks only this
// type of instance or volume is not full: other machines should still spread to it.
func refusedByZone(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	says := func(code, phrase string) bool {
		return refusal.Code == code && strings.Contains(strings.ToLower(refusal.Message), phrase)
	}
	switch {
	// A subnet that is not found may only be too new, so by now it has been waited for.
	case slices.Contains(noCapacity, refusal.Code), api.Is(err, "InsufficientFreeAddressesInSubnet", "InvalidSubnetID.NotFound"), says("InvalidInput", "no default subnet"):
		return &resource.ZoneError{Err: err, Full: true}
	case says("Unsupported", "availability zone"), refusal.Code == "VolumeTypeNotAvailableInZone":
		return &resource.ZoneError{Err: err}
	}
	return err
}

// Finish implements resource.Driver. EC2 may accept an instance, and only then find no room for it.
func (d instances) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	attributes, err := d.Driver.Finish(ctx, obj)
	if err == nil || obj.Zone == "" {
		return attributes, err
	}
	// Should the look fail, err is still the better account of what happened.
	if instance, _, _ := d.Look(ctx, obj); endReason(instance) == "Server.InsufficientInstanceCapacity" {
		err = &resource.ZoneError{Err: err, Full: true}
	}
	return attributes, err
}

// Read implements resource.Driver.
func (d instances) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	found, err := d.Driver.Read(ctx, objs)
	for id, seen := range found {
		seen.Zone = seen.Attributes.Get("AvailabilityZone").Str()
		found[id] = seen
	}
	return found, err
}
