package nova

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/value"
)

// Fetch asks for console URLs, which expire: the one that the path names, or all.
func (s *server) Fetch(ctx context.Context, obj resource.Object, path []value.Value) (value.Value, error) {
	kinds := slices.Sorted(maps.Keys(consoleProtocols))
	if len(path) > 1 {
		kind := value.Text(path[1])
		if !slices.Contains(kinds, kind) {
			return value.Null, fmt.Errorf("there is no console of kind %s; %s", path[1], source.Suggest(kind, kinds))
		}
		kinds = []string{kind}
	}
	urls := value.Map()
	for _, kind := range kinds {
		url, err := s.console(ctx, obj, kind)
		if err != nil {
			return value.Null, err
		}
		urls = urls.With(kind, url)
	}
	return urls.Select(path[1:]...), nil
}

var consoleProtocols = map[string]string{
	"novnc": "vnc", "xvpvnc": "vnc", "spice-html5": "spice", "rdp-html5": "rdp", "serial": "serial", "webmks": "mks",
}

// console returns a URL that lets its holder in, or null if Nova offers none of the kind.
func (s *server) console(ctx context.Context, obj resource.Object, kind string) (value.Value, error) {
	if err := s.servers.Session.Require(ctx, api.Nova, withConsoles); err != nil {
		return value.Null, err
	}
	reply, err := s.servers.Do(ctx, api.Request{
		Method: http.MethodPost, Path: []string{obj.ID, "remote-consoles"}, Microversion: withConsoles,
		Body: value.Of(api.Fields{"remote_console": api.Fields{"protocol": consoleProtocols[kind], "type": kind}}),
	})
	if api.Is(err, api.Refused) || api.Is(err, api.Conflict) { // not offered, or not while the server is stopped
		return value.Null, nil
	}
	return reply.Get("remote_console").Get("url").AsSecret(), err
}
