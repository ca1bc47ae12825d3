package openstack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
)

func TestMistakesInZonesContainersAndImages(t *testing.T) {
	const image = `{location: "http://127.0.0.1/disk", disk_format: raw, `
	for _, c := range [][3]string{
		{"Designate::Zone", `{name: example.org, email: a@example.org}`, `final dot`},
		{"Designate::Zone", `{name: example.org.}`, `a PRIMARY zone needs "email"`},
		{"Designate::Zone", `{name: example.org., type: SECONDARY}`, `needs "primaries"`},
		{"Designate::Zone", `{name: example.org., type: SECONDARY, masters: [127.0.0.1], ttl: 5}`, `"ttl" has no effect`},
		{"Designate::RecordSet", `{zone: z, type: A, records: [], name: a..b}`, `a DNS name`},
		{"Designate::RecordSet", `{zone: z, type: A, records: [], description: ` + strings.Repeat("x", 100) + `}`, `99 characters`},
		{"Swift::Container", `{name: a/b}`, `no slash`},
		{"Swift::Container", `{X-Container-Read: "a\r\nX-Container-Write: b"}`, `line break`},
		{"Swift::Container", `{X-Container-Meta: {a: "b\n"}}`, `"a": a header cannot hold a line break`},
		{"Swift::Container", `{X-Account-Meta: {"a: b": c}}`, `header's name`},
		{"Swift::Container", `{X-Container-Meta: {a_b: 1, A-B: 2}}`, `the same key`},
		{"Swift::Container", `{X-Container-Meta: {a: [b]}}`, `must be text`},
		{"Glance::WebImage", `{location: disk.img, disk_format: raw, container_format: bare}`, `must be a URL`},
		{"Glance::WebImage", image + `container_format: ami}`, `must be the same`},
		{"Glance::WebImage", image + `container_format: bare, members: [p]}`, `only a shared image`},
		{"Glance::WebImage", image + `container_format: bare, kernel_id: vmlinuz}`, `UUID`},
		{"Glance::WebImage", image + `container_format: bare, extra_properties: {tags: x}}`, `property of its own`},
		{"Glance::WebImage", image + `container_format: bare, extra_properties: {` + strings.Repeat("k", 256) + `: x}}`, `255 characters`},
	} {
		_, problems := offlineCatalog().Type("OS::" + c[0]).Schema().Coerce(parseYAML(t, c[1]))
		if len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c[2]) {
			t.Errorf("%s %s: got %v, want one problem with %q", c[0], c[1], problems, c[2])
		}
	}
}

func TestAZoneWaitsForTheOneAroundIt(t *testing.T) {
	for other, want := range map[string]bool{"example.org.": true, "ample.org.": false, "a.example.org.": false} {
		zone, own := declared(t, `Designate::Zone {name: a.example.org.}`)
		_, inputs := declared(t, `Designate::Zone {name: `+other+`}`)
		if got := slices.ContainsFunc(zone.After, func(o resource.Ordering) bool { return o.When(own, inputs) }); got != want {
			t.Errorf("it waits for %s: %v", other, got)
		}
	}
}

func TestAnImageIsRefusedWhereGlanceDoesNotDownload(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		got, err := w.vet("Glance::WebImage", `{location: "http://127.0.0.1/disk", disk_format: raw, container_format: bare}`)
		if !strings.Contains(got, `import method "web-download" is needed`) {
			w.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAnImagesNameMayHoldAColon(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.rewrite("/images", `"cirros"`, `"cirros:0.6"`)
		if id, err := w.catalog.Lookups["glance.image"](w.ctx, "cirros:0.6"); id == "" {
			w.Errorf("it is not found: %v", err)
		}
	})
}
