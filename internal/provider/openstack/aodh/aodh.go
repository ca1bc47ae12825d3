// Package aodh declares the alarm types. An alarm carries the marker at the end
// of its name, which no template sets and which some versions need to be unique.
//
// The URLs that an alarm posts to are secret, wherever they come from.
package aodh

import (
	"net/url"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Register adds the types to a catalog. It reads no quota: Aodh answers that
// question by storing its default as the project's own limit.
func Register(catalog *resource.Catalog, session *api.Session) {
	alarms := api.Collection{Session: session, Service: api.Aodh, Noun: "alarm", Path: "alarms", IDField: "alarm_id", Updates: api.PutWhole}
	for _, k := range kinds {
		catalog.Add(k.declare(alarms))
	}
}

// inName is the marking of one kind of alarm. All kinds share a collection.
type inName struct{ kind string }

func (inName) Put(fields value.Value, marker resource.Marker) value.Value {
	return fields.With("name", value.String(markedName(fields.Get("name").Str(), marker)))
}

func markedName(name string, marker resource.Marker) string { return name + " " + string(marker) }

func (n inName) Of(alarm value.Value) resource.Marker {
	if alarm.Get("type").Str() != n.kind {
		return ""
	}
	return resource.MarkerIn(alarm.Get("name").Str())
}

// Strip also makes the actions secret, since Aodh may spell them otherwise than we did.
func (n inName) Strip(alarm value.Value) value.Value {
	for _, state := range states {
		alarm = alarm.With(state.actions, alarm.Get(state.actions).Transform(value.Value.AsSecret))
	}
	return alarm.With("name", value.String(strings.TrimSuffix(alarm.Get("name").Str(), markedName("", n.Of(alarm)))))
}

func (inName) Query(obj resource.Object, _ string) url.Values {
	return url.Values{"q.field": {"name"}, "q.op": {"eq"}, "q.value": {markedName(obj.Name, obj.Marker)}}
}
