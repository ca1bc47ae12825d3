package nova

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	markerKey   = "anneal_marker" // in a server's metadata
	taskState   = "OS-EXT-STS:task_state"
	longestName = 53 // of a generated name; with Nova's ".novalocal" it is still a host name
)

// server is OS::Nova::Server.
type server struct {
	plain.Needs
	servers, flavors, images api.Collection
	storage                  cinder.Client
	network                  *neutron.Client
	port                     neutron.Port
}

func (*server) Schema() *resource.Schema { return &serverSchema }

// collection returns the servers in the version that shows all that the objects use.
func (s *server) collection(objs ...resource.Object) api.Collection {
	servers := s.servers
	if slices.ContainsFunc(objs, hasTags) {
		servers.Microversion = withTags
	}
	return servers
}

func hasTags(obj resource.Object) bool { return !obj.Inputs.Get("tags").IsZero() }

func nameOf(obj resource.Object) value.Value {
	if name := obj.Inputs.Get("name"); !name.IsZero() {
		return name
	}
	return value.String(plain.Shorten(obj.Name, longestName))
}

func metadataOf(obj resource.Object) value.Value {
	metadata := value.Map(obj.Inputs.Get("metadata").Transform(plain.MetadataText).Entries()...)
	if obj.Marker == "" {
		return metadata
	}
	return metadata.With(markerKey, value.Of(string(obj.Marker)))
}

func markerOf(current value.Value) resource.Marker {
	return resource.Marker(current.Get("metadata").Get(markerKey).Str())
}

func securityGroups(obj resource.Object) []string {
	return slices.DeleteFunc(obj.Inputs.Get("security_groups").Strings(), func(id string) bool { return id == "" })
}

// Create makes the server's own ports, and then the server.
func (s *server) Create(ctx context.Context, obj resource.Object) (string, error) {
	// Tags are set later; a cloud that lacks them is found out while nothing is made.
	if err := s.servers.Session.Require(ctx, api.Nova, s.collection(obj).Microversion); err != nil {
		return "", err
	}
	servers, in := s.servers, obj.Inputs
	data, err := userData(obj)
	if err != nil {
		return "", err
	}
	mapping, err := s.bootDisks(ctx, obj)
	if err != nil {
		return "", err
	}
	networks, err := s.bootNetworks(ctx, obj)
	if err != nil {
		return "", err
	}
	if networks.Kind() == value.KindString {
		servers.Microversion = withAllocation
	} else if tagsNICs(in) {
		servers.Microversion = withBootTags
	}
	var groups []any
	for _, id := range securityGroups(obj) {
		groups = append(groups, api.Fields{"name": id}) // an id serves as a name
	}
	fields := api.Fields{
		"name": nameOf(obj), "flavorRef": in.Get("flavor"), "imageRef": in.Get("image"),
		"metadata": metadataOf(obj), "user_data": data, "networks": networks, "security_groups": groups,
		"key_name": in.Get("key_name"), "adminPass": in.Get("admin_pass"), "availability_zone": zoneOf(obj),
		"config_drive": in.Get("config_drive"), "OS-DCF:diskConfig": in.Get("diskConfig"), "personality": injectedFiles(in),
	}
	maps.Copy(fields, mapping)
	body := servers.Wrap(withoutEmpty(fields))
	if hints := in.Get("scheduler_hints"); !hints.IsZero() {
		body = body.With("os:scheduler_hints", hints)
	}
	id, err := servers.Create(ctx, body)
	return id, refusedByZone(err)
}

func withoutEmpty(fields any) value.Value {
	return value.Map(slices.DeleteFunc(value.Of(fields).Entries(), func(e value.Entry) bool { return e.Value.IsZero() })...)
}

// Find reads every server, since Nova cannot filter on metadata.
func (s *server) Find(ctx context.Context, obj resource.Object) (string, error) {
	ids, err := s.marked(ctx, func(m resource.Marker) bool { return m != "" && m == obj.Marker })
	return cmp.Or(ids...), err
}

func (s *server) Survey(ctx context.Context, stack string) ([]string, error) {
	return s.marked(ctx, func(m resource.Marker) bool { return m.Names(stack) })
}

func (s *server) marked(ctx context.Context, wanted func(resource.Marker) bool) (ids []string, err error) {
	servers, err := s.servers.Own(ctx)
	for _, current := range servers {
		if wanted(markerOf(current)) {
			ids = append(ids, s.servers.ID(current))
		}
	}
	return ids, err
}

func (s *server) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	s.servers.Outwait(ctx, obj.ID, "BUILD")
	current, err := s.settle(ctx, obj)
	if err != nil {
		return value.Null, failedInZone(err)
	}
	floats := slices.ContainsFunc(nicsOf(obj.Inputs), nic.floats)
	if floats {
		if err := s.leadFloatingIPs(ctx, obj, value.Null); err != nil {
			return value.Null, err
		}
	}
	if hasTags(obj) {
		if err := s.setTags(ctx, obj); err != nil {
			return value.Null, err
		}
	}
	if err := s.bindVolumes(ctx, obj); err != nil {
		return value.Null, err
	}
	if floats || hasTags(obj) || len(disksOf(obj.Inputs)) > 0 {
		if current, err = s.settle(ctx, obj); err != nil {
			return value.Null, err
		}
	}
	return s.describe(ctx, obj, current)
}

func (s *server) setTags(ctx context.Context, obj resource.Object) error {
	request := api.Request{Path: []string{obj.ID, "tags"}, Microversion: withTags}
	held, err := s.servers.Do(ctx, request)
	if err != nil || plain.SameTags(held.Get("tags"), obj.Inputs.Get("tags")) {
		return err
	}
	request.Method, request.Body = http.MethodPut, value.Null.With("tags", plain.TagSet(obj.Inputs.Get("tags")))
	_, err = s.servers.Do(ctx, request)
	return err
}

// passingStates are those that a server leaves by itself.
var passingStates = []string{"BUILD", "REBUILD", "RESIZE", "REVERT_RESIZE", "MIGRATING", "PASSWORD", "REBOOT", "HARD_REBOOT"}

func (s *server) pending(current value.Value) string {
	if status := s.servers.Status(current); slices.Contains(passingStates, status) {
		return "the server to leave " + status
	}
	if task := current.Get(taskState).Str(); task != "" {
		return "the server to finish " + task
	}
	return ""
}

func (s *server) failed(current value.Value) bool { return s.servers.Status(current) == "ERROR" }

// faultError is why a server is in ERROR.
type faultError struct {
	reason string
	noRoom bool
}

func (e *faultError) Error() string { return "the server is in state ERROR: " + e.reason }

// fault explains a server that has failed. A list omits the fault of a server
// that found no host, and Nova records any fault a moment after the state.
func (s *server) fault(ctx context.Context, obj resource.Object, current value.Value) *faultError {
	for _, pause := range []time.Duration{0, time.Second / 4, time.Second, 2 * time.Second} {
		if current.Has("fault") || ctx.Err() != nil {
			break
		}
		time.Sleep(pause)
		current, _ = s.servers.Get(ctx, obj.ID) // if this fails, the state is still worth reporting
	}
	reason := cmp.Or(strings.TrimSpace(current.Get("fault").Get("message").Str()), "Nova gives no reason")
	return &faultError{reason: value.Redact(reason, obj.Inputs), noRoom: noRoom.MatchString(reason)}
}

// settle waits until the server is at rest, and fails if it is gone or in ERROR.
func (s *server) settle(ctx context.Context, obj resource.Object) (value.Value, error) {
	return s.settleAnd(ctx, obj, func(value.Value) string { return "" })
}

// settleAnd is settle with one more thing to wait for.
func (s *server) settleAnd(ctx context.Context, obj resource.Object, pending func(current value.Value) string) (value.Value, error) {
	current, err := s.collection(obj).Await(ctx, obj.ID, func(current value.Value) string {
		if current.IsNull() || s.failed(current) {
			return ""
		}
		return cmp.Or(s.pending(current), pending(current))
	})
	switch {
	case err != nil:
		return value.Null, err
	case current.IsNull():
		return value.Null, s.servers.Vanished(obj.ID)
	case s.failed(current):
		return value.Null, s.fault(ctx, obj, current)
	default:
		return current, nil
	}
}

func (s *server) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID != "" {
		if err := s.deleteServer(ctx, obj); err != nil {
			return err
		}
	}
	return s.deleteOwnPorts(ctx, obj)
}

func (s *server) deleteServer(ctx context.Context, obj resource.Object) error {
	if slices.ContainsFunc(nicsOf(obj.Inputs), nic.floats) { // a port that was given outlives the server
		if err := s.freeFloatingIPs(ctx, obj, floatingIPs(obj.Inputs)); err != nil {
			return err
		}
	}
	volumes, err := s.heldVolumes(ctx, obj)
	if err != nil {
		return err
	}
	if err := s.servers.Delete(ctx, obj.ID); err != nil {
		return err
	}
	current, err := s.servers.Await(ctx, obj.ID, func(current value.Value) string {
		if current.IsNull() || s.failed(current) && current.Get(taskState).IsZero() {
			return ""
		}
		return "the server to go"
	})
	if err != nil {
		return err
	}
	if !current.IsNull() {
		return fmt.Errorf("deleting %s failed: %w", obj.ID, s.fault(ctx, obj, current))
	}
	for _, id := range volumes {
		if err := s.awaitRelease(ctx, obj, id); err != nil {
			return err
		}
	}
	return nil
}
