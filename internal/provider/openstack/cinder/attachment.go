package cinder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var attachmentSchema = resource.Schema{
	Name: "OS::Cinder::VolumeAttachment", Doc: "Attaches a volume to a server. A reference to it gives the volume's id.",
	Dependent: true,
	Properties: []resource.Property{
		{Name: "instance_uuid", Type: resource.String, Required: true, Lookup: "nova.server", Doc: "The server."},
		{Name: "volume_id", Type: resource.String, Required: true, Lookup: "cinder.volume", Doc: "The volume."},
		{Name: "mountpoint", Type: resource.String, Check: checkDevice,
			Doc: "The device to ask for, such as /dev/vdb. Most hypervisors choose their own, so find the disk under /dev/disk/by-id."},
	},
	Attributes: []resource.Attribute{plain.Show},
	Reference:  func(in, _ value.Value) value.Value { return in.Get("volume_id") },
	Claims: func(in value.Value) []resource.Claim {
		return append(Claim("volume_id", in.Get("volume_id")), plain.Claim("mountpoint", "device", in.Get("instance_uuid"), slot(in.Get("mountpoint")))...)
	},
}

var devicePath = regexp.MustCompile(`^/dev/x?[a-z]?d?([a-z]+)[0-9]*$`)

func checkDevice(v value.Value) error {
	if !devicePath.MatchString(v.Str()) {
		return errors.New("it must be a device, such as /dev/vdb")
	}
	return nil
}

// slot is what Nova keeps unique of a device: its letter. Attachments that name
// none share a slot, so that a new one gets the device that an old one frees.
func slot(device value.Value) value.Value {
	if parts := devicePath.FindStringSubmatch(device.Str()); parts != nil {
		return value.String(parts[1])
	}
	if device.IsUnknown() {
		return device
	}
	return value.String("next free")
}

// attachment can carry no marker: it is the pair of a server and a volume, and is
// ours because Prepare saw the two apart. Nova knows of a pair first and forgets
// it last, so Nova says whether it exists, and Cinder how far it has come.
type attachment struct {
	Client
	plain.Needs
	plain.Immutable
	servers api.Collection
}

func (c Client) attachment() attachment {
	session := c.Volumes.Session
	return attachment{
		Client:  c,
		Needs:   plain.Needs{Session: session, Features: []plain.Feature{{Need: api.Need{Service: api.Cinder}}, {Need: api.Need{Service: api.Nova}}}},
		servers: api.Collection{Session: session, Service: api.Nova, Noun: "server", Path: "servers", One: "server", Many: "servers", Detailed: true},
	}
}

func (attachment) Schema() *resource.Schema { return &attachmentSchema }

type pair struct{ server, volume string }

func pairOf(obj resource.Object) pair {
	return pair{obj.Inputs.Get("instance_uuid").Str(), obj.Inputs.Get("volume_id").Str()}
}

func (p pair) id() string { return p.server + ":" + p.volume }

// inNova reports whether the server lists the volume.
func (p pair) inNova(server value.Value) bool {
	return slices.ContainsFunc(server.Get("os-extended-volumes:volumes_attached").Items(), func(v value.Value) bool { return v.Get("id").Str() == p.volume })
}

// inCinder returns the volume's finished attachment to the server, or null.
func (p pair) inCinder(volume value.Value) value.Value {
	return volume.Get("attachments").Index(slices.Index(serversOf(volume), p.server))
}

func (a attachment) exists(ctx context.Context, p pair) (bool, error) {
	server, err := a.servers.Observe(ctx, p.server)
	return p.inNova(server), err
}

func (a attachment) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	p := pairOf(obj)
	volume, err := present(ctx, a.Volumes, p.volume)
	if err != nil {
		return value.Null, err
	}
	var holders []string
	if !volume.Get("multiattach").Bool() {
		holders = serversOf(volume)
	}
	exists, err := a.exists(ctx, p)
	if exists {
		holders = []string{p.server}
	}
	if len(holders) > 0 {
		err = fmt.Errorf("volume %s is already attached to server %s, and %w: detach it and run again", p.volume, strings.Join(holders, ", "), errAttached)
	}
	return value.Null.With("multiattach", volume.Get("multiattach")), err
}

func (a attachment) Create(ctx context.Context, obj resource.Object) (string, error) {
	p := pairOf(obj)
	fields := api.Fields{"volumeId": p.volume}
	if device := obj.Inputs.Get("mountpoint"); !device.IsZero() {
		fields["device"] = device
	}
	r := api.Request{Method: http.MethodPost, Path: []string{p.server, "os-volume_attachments"}, Body: value.Of(api.Fields{"volumeAttachment": fields}), Once: true}
	if obj.Private.Get("multiattach").Bool() {
		r.Microversion = novaWithMultiattach
	}
	if _, err := a.servers.Do(ctx, r); err != nil {
		return "", err
	}
	return p.id(), nil
}

func (a attachment) Find(ctx context.Context, obj resource.Object) (string, error) {
	if exists, err := a.exists(ctx, pairOf(obj)); !exists {
		return "", err
	}
	return pairOf(obj).id(), nil
}

// Finish waits for Cinder. When attaching fails, Nova only forgets the pair.
func (a attachment) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	p := pairOf(obj)
	var failure error
	volume, err := a.Volumes.Await(ctx, p.volume, func(volume value.Value) string {
		if !p.inCinder(volume).IsNull() {
			return ""
		}
		exists, err := a.exists(ctx, p)
		if exists && !volume.IsNull() && !failed(volume) {
			return "the volume to be attached"
		}
		failure = cmp.Or(err, fmt.Errorf("volume %s could not be attached: `openstack server event list %s` may tell why", p.volume, p.server))
		return ""
	})
	return value.Null.With(resource.Show, p.inCinder(volume)), cmp.Or(err, failure)
}

// Update has nothing to write, since every property replaces.
func (a attachment) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return a.Finish(ctx, obj)
}

func (a attachment) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	var serverIDs, volumeIDs []string
	for _, obj := range objs {
		serverIDs, volumeIDs = append(serverIDs, pairOf(obj).server), append(volumeIDs, pairOf(obj).volume)
	}
	servers, err := a.servers.GetAll(ctx, serverIDs)
	if err != nil {
		return nil, err
	}
	volumes, err := a.Volumes.GetAll(ctx, volumeIDs)
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		if p := pairOf(obj); p.inNova(servers[p.server]) {
			found[obj.ID] = resource.Observation{Attributes: value.Null.With(resource.Show, p.inCinder(volumes[p.volume]))}
		}
	}
	return found, err
}

// Delete detaches the volume from this server alone.
func (a attachment) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	p := pairOf(obj)
	if err := api.Insist(ctx, func() error { return a.detach(ctx, p) }); err != nil {
		return err
	}
	_, err := a.servers.Await(ctx, p.server, func(server value.Value) string {
		if p.inNova(server) {
			return "the server to let go of the volume"
		}
		return ""
	})
	return err
}

func (a attachment) detach(ctx context.Context, p pair) error {
	if _, err := settled(ctx, a.Volumes, p.volume); err != nil {
		return err
	}
	if exists, err := a.exists(ctx, p); !exists {
		return err
	}
	_, refusal := a.servers.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{p.server, "os-volume_attachments", p.volume}, Once: true})
	if api.Is(refusal, api.Unknown) {
		return refusal
	}
	volume, err := settled(ctx, a.Volumes, p.volume)
	if err != nil {
		return err
	}
	if refusal == nil && !p.inCinder(volume).IsNull() {
		return fmt.Errorf("server %s did not let go of volume %s: unmount it in the guest, or stop the server, and run again", p.server, p.volume)
	}
	// An earlier detach, or the server's deletion, may have been just ahead of ours.
	if exists, err := a.exists(ctx, p); !exists {
		return err
	}
	return refusal
}
